/** What steplint adds to the Language Server Protocol. See docs/protocol.md. */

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
}

export const statusRequest = new RequestType<Place, Status | null, void>("steplint/status");
export const runPlanRequest = new RequestType<Place, { title: string; html: string } | null, void>(
  "steplint/runPlan",
);
export const whyRequest = new RequestType<{ text: string; place?: Place }, Page, void>("steplint/why");
export const rulePageRequest = new RequestType<{ name: string }, Page | null, void>("steplint/rulePage");
export const changedNotification = new NotificationType<unknown>("steplint/changed");
export const lookedUpNotification = new NotificationType<LookedUp>("steplint/lookedUp");

/** The client's commands that hints, hovers and actions may point to. */
export const CLIENT_COMMANDS = [
  "steplint.setFact",
  "steplint.chooseLaunch",
  "steplint.keepBatchOnDevices",
  "steplint.showRunPlan",
];

/** The only commands that a link in a hover can run. */
export const LINKED_COMMANDS = [...CLIENT_COMMANDS, "steplint.lookUpDataset"];
