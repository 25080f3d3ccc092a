import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as path from "node:path";
import { Editor, required } from "./editor";
import { recipe, suite } from "./suite";

const PYTHON = required("STEPLINT_PYTHON");
const editor = new Editor({ files: { "recipe.yaml": recipe("examples=7000 devices=1") } });

/** A project environment on Python 3.8, too old to run the server. */
function environmentWith(release: string): string {
  const metadata = `lib/python3.8/site-packages/transformers-${release}.dist-info/METADATA`;
  editor.write(`../${release}/${metadata}`, `Name: transformers\nVersion: ${release}\n`);
  editor.write(`../${release}/pyvenv.cfg`, "version = 3.8.18\n");
  return editor.write(`../${release}/bin/python`, '#!/bin/sh\nprintf "(3, 8)$0"\n', 0o755);
}

/** A stand-in for an extension, which does not finish starting until its status item is clicked. */
function standIn(name: string, api: string, releases: string[]): void {
  const manifest = { publisher: "ms-python", name, version: "1.0.0", main: "main.js", activationEvents: [] };
  editor.write(
    `../${name}/extension/package.json`,
    JSON.stringify({ ...manifest, engines: { vscode: "^1.91.0" } }),
  );
  editor.write(
    `../${name}/extension/main.js`,
    `const vscode = require("vscode");
    const waiting = ${JSON.stringify(releases.map(environmentWith))};
    const changed = new vscode.EventEmitter();
    let path;
    exports.activate = () => new Promise((resolve) => {
      changed.event(() => resolve(${api}));
      const item = vscode.window.createStatusBarItem();
      item.text = "Next of ${name}.";
      item.command = { command: "${name}.select", title: "" };
      item.show();
      vscode.commands.registerCommand("${name}.select", () => { path = waiting.shift(); changed.fire(); });
    });`,
  );
  execFileSync(PYTHON, ["-m", "zipfile", "-c", "stand-in.vsix", "extension"], {
    cwd: path.join(editor.root, name),
  });
  editor.packages.push(path.join(editor.root, name, "stand-in.vsix"));
}

standIn(
  "python",
  "{ environments: { getActiveEnvironmentPath: () => ({ path }), onDidChangeActiveEnvironmentPath: changed.event } }",
  ["4.17.0", "4.53.3"],
);
standIn(
  "vscode-python-envs",
  "{ getEnvironment: async () => ({ execInfo: { run: { executable: path } } }), onDidChangeEnvironment: changed.event }",
  ["4.30.2", "4.57.6"],
);

// A PATH with what code-server needs, and no Python.
for (const name of ["dirname", "readlink", "realpath", "uname", "sh"]) {
  const found = execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();
  editor.write(`../bin/${name}`, `#!/bin/sh\nexec "${found}" "$@"\n`, 0o755);
}
editor.environment.PATH = path.join(editor.root, "bin");

/** The ids of the servers that run from this editor's own copy of the extension. */
function servers(): number[] {
  const lines = execFileSync("ps", ["-eww", "-o", "pid,args"], { encoding: "utf8" }).split("\n");
  return lines
    .filter((line) => line.includes(editor.extensions) && line.includes("launch.py"))
    .map((line) => parseInt(line));
}

const test = suite(editor);

test("without a Python it says what to do, and doing that works", async (window) => {
  await window.open("recipe.yaml");
  await window.page.locator(".notification-toast", { hasText: "steplint.serverPython" }).waitFor();
  await window.status.filter({ hasText: "no Python" }).waitFor();
  editor.configure({ "steplint.serverPython": PYTHON });
  await window.sees("effective batch 64");
});

test("the versions follow the Python extension's selection", async (window) => {
  const next = window.page.locator(".statusbar-item", { hasText: "Next of python." });
  await window.open("recipe.yaml");
  await next.click();
  await window.sees("545 steps");
  await next.click();
  await window.sees("550 steps");
  await window.status.filter({ hasText: "4.53.3" }).waitFor();
});

test("the versions follow the Python Environments extension's selection", async (window) => {
  await window.open("recipe.yaml");
  for (const release of ["4.30.2", "4.57.6"]) {
    await window.page.locator(".statusbar-item", { hasText: "Next of vscode-python-envs." }).click();
    await window.status.filter({ hasText: release }).waitFor();
  }
});

test("the hints follow a setting", async (window) => {
  await window.open("recipe.yaml");
  await window.sees("550 steps");
  editor.configure({ "steplint.serverPython": PYTHON, "steplint.transformers": "4.51" });
  await window.sees("545 steps");
});

test("a crashed server is started again", async (window) => {
  await window.open("recipe.yaml");
  await window.sees("effective batch 64");
  const [crashed, ...others] = servers();
  assert.ok(crashed);
  assert.deepEqual(others, []);
  process.kill(crashed, "SIGKILL");
  await window.replace("size: 4", "8");
  await window.sees("effective batch 128");
  assert.equal(servers().length, 1);
});

test("a restart leaves one new server, and the log says which Python runs it", async (window) => {
  const before = servers();
  await window.open("recipe.yaml");
  await window.command("steplint: Restart server");
  await window.command("steplint: Show log");
  await window.page
    .locator(".view-line", { hasText: /Running\son\sPython\s3/ })
    .nth(1)
    .waitFor();
  await window.replace("size: 4", "8");
  await window.sees("effective batch 128");
  assert.equal(servers().length, 1);
  assert.notDeepEqual(servers(), before);
});
