// Pi tools for `skill_eval_run` and `skill_eval_all`. Each runs the command of its name, and decides nothing itself.

import { execFile } from "node:child_process";
import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { StringEnum } from "@earendil-works/pi-ai";
import { type ExtensionAPI, truncateHead } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

type Options = Record<string, unknown>;

const BLOCKED = 1;

const optionalText = (description: string) => Type.Optional(Type.String({ description }));
const optionalSwitch = (description: string) => Type.Optional(Type.Boolean({ description }));

const SHARED = {
  format: Type.Optional(StringEnum(["markdown", "json"] as const, { description: "Default: markdown." })),
  jsonOutput: optionalText("Also write the JSON report to this file."),
  markdownOutput: optionalText("Also write the Markdown report to this file."),
  skipTests: optionalSwitch("Do not run a skill's own tests. Set it for any skill that the user does not trust."),
  testTimeout: Type.Optional(Type.Number({ description: "Seconds for each skill's tests. Default: 60." })),
};

const ONE = { skillPath: Type.String({ minLength: 1, description: "A SKILL.md, or its folder." }), ...SHARED };

const ALL = {
  enabledOnly: optionalSwitch("Leave out the skills that Pi would not load."),
  cwd: optionalText("The folder to find project skills from. Default: the current one."),
  agentDir: optionalText("Pi's agent folder. Default: the one in use."),
  skillRoot: Type.Optional(Type.Array(Type.String(), { description: "More folders of skills." })),
  noSettings: optionalSwitch("Do not read Pi's settings.json files."),
  ...SHARED,
};

export default function (pi: ExtensionAPI) {
  pi.registerTool({
    name: "skill_eval_run",
    label: "Evaluate a skill",
    description:
      "Evaluate one Agent Skill: frontmatter, referenced files, destructive commands, routing and tests. " +
      "Reports pass, warn or fail, with a fix for each finding. It runs the skill's tests unless skipTests is set.",
    promptSnippet: "Evaluate one skill before it is enabled or shared",
    parameters: Type.Object(ONE, { additionalProperties: false }),
    execute: (_id, { skillPath, ...options }, signal, _onUpdate, context) =>
      evaluate("skill_eval_run", [...flags(options), "--", skillPath], context.cwd, signal),
  });

  pi.registerTool({
    name: "skill_eval_all",
    label: "Evaluate all skills",
    description:
      "Evaluate every skill that Pi would find: the user's, the project's and those of installed packages. " +
      "It runs each skill's tests unless skipTests is set. A long report is cut, and saved whole in a file.",
    promptSnippet: "Evaluate every installed skill",
    // A model may give one root as plain text.
    prepareArguments: (given: any) =>
      typeof given?.skillRoot === "string" ? { ...given, skillRoot: [given.skillRoot] } : given,
    parameters: Type.Object(ALL, { additionalProperties: false }),
    execute: (_id, options, signal, _onUpdate, context) =>
      evaluate("skill_eval_all", flags(options), context.cwd, signal),
  });
}

/** `{skillRoot: ["@a"], skipTests: true}` is `--skill-root=a --skip-tests`. With `=`, a value is never a flag. */
function flags(options: Options): string[] {
  return Object.entries(options).flatMap(([name, given]) => {
    const flag = `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
    return [given]
      .flat()
      .filter((value) => value != null && value !== false && value !== "")
      .map((value) => (value === true ? flag : `${flag}=${String(value).replace(/^@/, "")}`));
  });
}

async function evaluate(command: string, args: string[], cwd: string, signal?: AbortSignal) {
  const { report, exitCode } = await run(command, args, cwd, signal);
  const head = truncateHead(report);
  if (!head.truncated) {
    return { content: [{ type: "text" as const, text: report }], details: { exitCode } };
  }
  const fullReport = join(await mkdtemp(join(tmpdir(), "skill-eval-")), "report.txt");
  await writeFile(fullReport, report);
  const text = `${head.content}\n\n[Cut after ${head.outputLines} of ${head.totalLines} lines. Whole report: ${fullReport}]`;
  return { content: [{ type: "text" as const, text }], details: { exitCode, fullReport } };
}

/** A failing skill is a result, and all else an error. `pi.exec` cannot tell them apart: a missing command gives 1. */
async function run(command: string, args: string[], cwd: string, signal?: AbortSignal) {
  try {
    const { stdout } = await promisify(execFile)(command, args, { cwd, signal, maxBuffer: Infinity });
    return { report: stdout, exitCode: 0 };
  } catch (error: any) {
    if (error.code === BLOCKED && error.stdout) {
      return { report: error.stdout as string, exitCode: BLOCKED };
    }
    if (error.code === "ENOENT") {
      throw new Error(`${command} is not on PATH. In a clone of rubric-engine, run \`pipx install .\`, then restart Pi.`);
    }
    const cause = error.stderr?.trim() || (error.signal ? `it was ended by ${error.signal}` : error.message);
    throw new Error(`${command} did not finish: ${truncateHead(cause).content}`);
  }
}
