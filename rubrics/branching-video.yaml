version: 1
name: branching-video
description: A choose-your-path short, with its composition in index.html and its render in render/final.mp4.
targets: ["projects/*"]
penalties: {fail: 18, warn: 6, info: 1}

criteria:
  - id: material-density
    label: The composition has enough audio tracks, sound effects, captions and editing techniques.
    category: production
    validator: material-density
    examples:
      - name: a full composition
        verdict: pass
        files:
          index.html: |
            <h1 class="title-card"></h1> <div id="selector"></div> <div id="countdown"></div>
            <img class="freeze"> <div class="flash"></div> <div id="death-screen"></div>
            <p class="caption">Left or right?</p> <p class="caption">Choose now.</p>
            <audio id="sfx-1" data-track-index="1"></audio> <audio id="sfx-2" data-track-index="1"></audio>
            <audio id="sfx-3" data-track-index="2"></audio> <audio id="sfx-4" data-track-index="2"></audio>
            <audio id="sfx-5" data-track-index="3"></audio> <audio id="sfx-6" data-track-index="3"></audio>
            <audio id="sfx-7" data-track-index="4"></audio> <audio id="sfx-8" data-track-index="4"></audio>
      - name: one clip and nothing else
        verdict: warn
        files: {index.html: '<video src="clip.mp4"></video>'}

  - id: edit-correctness
    label: Voices do not overlap, and the edit has its choice, death and countdown beats.
    category: edit
    validator: edit-correctness
    examples:
      - name: one voice after the other
        verdict: pass
        files:
          index.html: |
            <div id="selector"></div> <div id="death-screen"></div>
            <audio src="vo-1.mp3" data-start="0" data-duration="2"></audio>
            <audio src="vo-2.mp3" data-start="2" data-duration="2"></audio>
      - name: two voices at once
        verdict: warn
        files:
          index.html: |
            <div id="selector"></div> <div id="death-screen"></div>
            <audio src="vo-1.mp3" data-start="0" data-duration="3"></audio>
            <audio src="vo-2.mp3" data-start="2" data-duration="2"></audio>

  - id: insta-metric-fit
    label: The recorded metrics show an early choice, a short first beat and enough watch time.
    category: metrics
    validator: insta-metric-fit
    examples:
      - name: a quick opening
        verdict: pass
        files: {metrics.json: '{"timeToFirstChoiceSec": 2, "firstBeatSec": 3, "avgWatchPct": 45}'}
      - name: a late first choice
        verdict: warn
        files: {metrics.json: '{"timeToFirstChoiceSec": 7, "firstBeatSec": 3, "avgWatchPct": 45}'}

  - id: scenario-fidelity
    label: The story is a chain of fair two-way choices, each with its outcome told.
    category: scenario
    severity: fail
    judge: |
      Judge the story of this choose-your-path video on four points.
      1. Shape. It moves from one decision to the next, and each decision has exactly two options.
      2. Outcomes. List the options offered, and count those whose result the viewer is shown or told. The share
         must reach the threshold's minConsequenceCoveragePct, or 90% if it gives none.
      3. Fairness. Before a result is revealed, nothing in the picture, the wording or the sound gives away which
         option is the safe one.
      4. Length. If the threshold, the benchmark or the house style gives a duration, the video is close to it.
      For each fault, give the time and name the decision. If what you were given cannot show a point, such as
      narration when you have only frames, say so in a finding and do not assume that it is met.

  - id: character-design-cohesion
    label: Characters are drawn in the house style, and stay the same from shot to shot.
    category: style
    severity: fail
    judge: |
      Judge the characters of this video on two points.
      1. Style. Each is drawn as the house style says, and in any look that the threshold names. With neither,
         they must all look as if they came from one production.
      2. Identity. Compare each character's first appearance with every later one. The face, the build, the clothes
         and the outline stay the same, unless the story changes them.
      For each fault, name the character, give the times of the shots that disagree, and say what differs.

  - id: location-consistency
    label: Places stay the same between neighbouring scenes.
    category: style
    severity: fail
    judge: |
      Judge the places of this video, taking each scene together with the one before it.
      1. Match. Where the story stays in one place, the layout, the light, the weather and the colours stay too.
      2. Additions. No door, building, vehicle or large prop appears that earlier views of the place rule out.
      3. Memory. What the story has changed stays changed: an opened door is open, and a broken lamp is dark.
      A move to a new place is no fault if the story makes it. For each fault, give the times of both scenes and
      say what differs.
