"""Real videos, sounds and images, made for tests."""

import math
import random
from array import array
from fractions import Fraction
from pathlib import Path

import av

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
_SAMPLE_RATE = 16_000


def make_video(
    path, *, seconds=2, size=(90, 160), fps=24, audio=True, colors=(RED, BLUE), noise=False, rotation=0, options=None
):
    """Write a video that shows each colour in turn, or `noise` to make it large. The suffix picks the format."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    codec, sound_codec = ("libvpx", "libopus") if path.suffix == ".webm" else ("libx264", "aac")
    with av.open(str(path), "w", options=options or {}) as container:
        speed = {"preset": "ultrafast", "crf": "0" if noise else "23"} if codec == "libx264" else {}
        picture = container.add_stream(codec, rate=Fraction(fps), options=speed)
        (picture.width, picture.height), picture.pix_fmt = size, "yuv420p"
        if rotation:
            picture.set_display_rotation(rotation)
        sound = container.add_stream(sound_codec, rate=_SAMPLE_RATE, layout="mono") if audio else None
        count, seeded = round(seconds * fps), random.Random(0)
        plain = [_frame(size, color).reformat(format="yuv420p") for color in colors]
        for index in range(count):
            frame = plain[index * len(colors) // count]
            if noise:
                frame = av.VideoFrame(*size, "yuv420p")
                for plane in frame.planes:
                    plane.update(seeded.randbytes(plane.buffer_size))
            frame.pts, frame.time_base = index, 1 / Fraction(fps)
            container.mux(picture.encode(frame))
        container.mux(picture.encode())
        if sound:
            _add_tone(container, sound, seconds)
    return path


def make_sound(path, *, seconds=1):
    """Write a tone, as .wav, .mp3, .flac or .m4a."""
    with av.open(str(path), "w") as container:
        codec = {".wav": "pcm_s16le", ".mp3": "mp3", ".flac": "flac", ".m4a": "aac"}[Path(path).suffix]
        _add_tone(container, container.add_stream(codec, rate=_SAMPLE_RATE, layout="mono"), seconds)
    return Path(path)


def make_image(path, *, size=(64, 48), color=RED):
    """Write an image of one colour, as .png, .jpg, .bmp or .webp."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    codec, pixels = {
        ".png": ("png", "rgb24"),
        ".jpg": ("mjpeg", "yuvj420p"),
        ".bmp": ("bmp", "bgr24"),
        ".webp": ("libwebp", "yuv420p"),
    }[path.suffix]
    encoder = av.CodecContext.create(codec, "w")
    (encoder.width, encoder.height), encoder.pix_fmt, encoder.time_base = size, pixels, Fraction(1)
    path.write_bytes(b"".join(map(bytes, encoder.encode(_frame(size, color)) + encoder.encode())))
    return path


def _frame(size, color):
    frame = av.VideoFrame(*size, "rgba")
    frame.planes[0].update(bytes((*color, 255)) * (frame.planes[0].buffer_size // 4))
    return frame


def _add_tone(container, stream, seconds):
    samples = round(seconds * _SAMPLE_RATE)
    wave = array("h", (round(8000 * math.sin(math.tau * step / 40)) for step in range(40))).tobytes()
    frame = av.AudioFrame("s16", "mono", samples)
    frame.planes[0].update((wave * (samples // 40 + 2))[: frame.planes[0].buffer_size])
    frame.sample_rate, frame.pts = _SAMPLE_RATE, 0
    container.mux(stream.encode(frame))
    container.mux(stream.encode())
