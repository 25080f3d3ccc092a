/** Commands that ask the user for one thing and hand it to the server. */

import * as vscode from "vscode";
import { currentPlace } from "./places";
import { type Place, type Status, statusRequest } from "./protocol";
import type { Server } from "./server";

const { executeCommand, registerCommand } = vscode.commands;

interface Target {
  place?: Place;
  name?: string;
}

type Prompt = (place: Place, status: Status, target: Target) => Promise<unknown>;

interface Action extends vscode.QuickPickItem {
  run: () => unknown;
}

export function registerPrompts(server: Server): vscode.Disposable {
  /** Hints and hovers name the place. From the palette it is the cursor's. */
  const register = (command: string, prompt: Prompt) =>
    registerCommand(command, async (target: Target = {}) => {
      const place = target.place ?? currentPlace();
      const status = place && (await server.request(statusRequest, place));
      if (place && status) await prompt(place, status, target);
      else void vscode.window.showInformationMessage("steplint sees no training run in this file.");
    });
  return vscode.Disposable.from(
    register("steplint.setFact", (place, _, { name }) =>
      name ? setFact(place, name) : pick(factActions(place)),
    ),
    register("steplint.chooseLaunch", chooseLaunch),
    register("steplint.keepBatchOnDevices", keepBatchOnDevices),
    register("steplint.changeRun", changeRun),
  );
}

function question(fact: string): vscode.InputBoxOptions {
  if (fact === "examples") {
    const prompt = "How many examples does the Trainer get, after any split, filter or packing?";
    return { prompt, placeHolder: "7000", validateInput: wholeNumber };
  }
  if (fact === "devices") {
    const prompt = "How many devices train in parallel, over all machines?";
    return { prompt, placeHolder: "4", validateInput: wholeNumber };
  }
  if (fact === "length") {
    const prompt = "How many tokens does the longest example have, as the model gets it?";
    return { prompt, placeHolder: "2048", validateInput: wholeNumber };
  }
  if (fact === "gpu_memory") {
    const validateInput = (text: string) => (Number(text) > 0 ? null : "Write a number such as 24.");
    return { prompt: "How many GiB of memory does one GPU have?", placeHolder: "24", validateInput };
  }
  const validateInput = (text: string) =>
    /^\s*\d+\.\d+[\w.+]*\s*$/.test(text) ? null : "Write a release such as 4.51.";
  return { prompt: `Which release of ${fact} does the run use?`, validateInput };
}

function wholeNumber(text: string): string | null {
  return /^\s*[1-9]\d*([,_]\d{3})*\s*$/.test(text) ? null : "Write a whole number above 0.";
}

async function setFact(place: Place, name: string): Promise<void> {
  const value = await vscode.window.showInputBox({ title: `steplint: set ${name}`, ...question(name) });
  if (value) await executeCommand("steplint.writeFact", { place, name, value: value.trim() });
}

async function keepBatchOnDevices(place: Place): Promise<void> {
  const title = "steplint: keep the effective batch size";
  const count = await vscode.window.showInputBox({ title, ...question("devices") });
  if (count) await executeCommand("steplint.rescale", { place, devices: Number(count.replace(/[,_]/g, "")) });
}

async function chooseLaunch(place: Place, { choices }: Status): Promise<void> {
  if (!choices.length) {
    void vscode.window.showInformationMessage("steplint knows no command that launches this file.");
    return;
  }
  const use = (id: string) => () => executeCommand("steplint.useLaunch", { place, id });
  const actions = [
    ...choices.map(({ id, label, folder, current }) => ({
      label,
      description: [folder, current && "shown now"].filter(Boolean).join(" · "),
      run: use(id),
    })),
    { label: "Let steplint choose", run: use("") },
  ];
  await pick(actions, "Show the numbers of which launch command?");
}

function factActions(place: Place): Action[] {
  const labels = {
    devices: "Set the device count",
    examples: "Set the dataset size",
    transformers: "Set the transformers release",
    gpu_memory: "Set the GPU's memory",
    length: "Set the length in tokens",
  };
  return Object.entries(labels).map(([name, label]) => ({
    label: `$(edit) ${label}`,
    description: `# steplint: ${name}=…`,
    run: () => setFact(place, name),
  }));
}

/** The status item's menu. */
async function changeRun(place: Place, status: Status): Promise<void> {
  const action = (label: string, command: string, argument: unknown = { place }): Action => ({
    label,
    run: () => executeCommand(command, argument),
  });
  const { choices, datasets } = status;
  const actions = [
    ...factActions(place),
    ...(vscode.workspace.isTrusted ? [action("$(play) Measure the run", "steplint.measure")] : []),
    ...(choices.length ? [action("$(terminal) Choose the launch command", "steplint.chooseLaunch")] : []),
    ...(datasets.length
      ? [action("$(cloud) Look up the dataset's size on the Hub", "steplint.lookUpDataset")]
      : []),
    action("$(server) Keep the effective batch size on N devices", "steplint.keepBatchOnDevices"),
    action("$(graph-line) Show run plan", "steplint.showRunPlan"),
    action("$(gear) Open settings", "workbench.action.openSettings", "@ext:steplint.steplint"),
    action("$(output) Show log", "steplint.showLog"),
  ];
  await pick(actions, status.text);
}

async function pick(actions: Action[], placeHolder?: string): Promise<void> {
  await (await vscode.window.showQuickPick(actions, { title: "steplint", placeHolder }))?.run();
}
