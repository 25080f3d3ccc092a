/** What steplint adds to the Language Server Protocol. See docs/contributing/protocol.md. */

import { NotificationType, RequestType } from "vscode-languageclient/node";

/** A line, from 0, of a file or of a notebook cell. */
export interface Place {
  uri: string;
  line: number;
}

export interface Status {
  text: string;
  tooltip: string;
  choices: { id: string; label: string; folder: string; current: boolean }[];
  datasets: string[];
}

export interface Page {
  markdown: string;
}

export interface LookedUp {
  place: Place;
  failure: string | null;
  /** Of a dataset, which can be typed instead. Else it was a model's config. */
  isSize: boolean;
}

export interface Measuring {
  kind: "began" | "output" | "ended" | "failed";
  text: string;
}

export const statusRequest = new RequestType<Place, Status | null, void>("steplint/status");
export const runPlanRequest = new RequestType<Place, { title: string; html: string } | null, void>(
  "steplint/runPlan",
);
export const whyRequest = new RequestType<{ text: string; place?: Place }, Page, void>("steplint/why");
export const rulePageRequest = new RequestType<{ name: string }, Page | null, void>("steplint/rulePage");
export const changedNotification = new NotificationType<unknown>("steplint/changed");
export const lookedUpNotification = new NotificationType<LookedUp>("steplint/lookedUp");
export const measuringNotification = new NotificationType<Measuring>("steplint/measuring");
export const cancelMeasuringNotification = new NotificationType<object>("steplint/cancelMeasuring");

const PROMPTS = [
  "steplint.setFact",
  "steplint.chooseLaunch",
  "steplint.keepBatchOnDevices",
  "steplint.showRunPlan",
];

/** The client's commands that hints and actions may point to. */
export const CLIENT_COMMANDS = [...PROMPTS, "steplint.measure"];

/** The only commands that a link in a hover can run. None of them starts the user's code. */
export const LINKED_COMMANDS = [...PROMPTS, "steplint.lookUpDataset", "steplint.lookUpModel"];
