/** Starts the bundled server, keeps it running, and sends it requests. */

import * as path from "node:path";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  LanguageClient,
  type LanguageClientOptions,
  type RequestParam,
  type RequestType,
  RevealOutputChannelOn,
  State,
} from "vscode-languageclient/node";
import { findInterpreter, type Interpreter, ISOLATED } from "./interpreter";
import { afterLookUp } from "./lookUp";
import { DOCUMENTS } from "./places";
import {
  changedNotification,
  CLIENT_COMMANDS,
  LINKED_COMMANDS,
  lookedUpNotification,
  measuringNotification,
  cancelMeasuringNotification,
  type Measuring,
} from "./protocol";
import type { PythonSelection } from "./selection";
import { serverPython, serverSettings } from "./settings";

export type Health = "starting" | "running" | "stopped" | "no Python";

export class Server {
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when the server's health or any of its answers may have changed. */
  readonly onDidChange = this.changed.event;
  private readonly measuring = new vscode.EventEmitter<Measuring>();
  readonly onMeasuring = this.measuring.event;
  health: Health = "starting";
  private client: LanguageClient | undefined;
  private lastRestart = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly selection: PythonSelection,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Restarts queue up, so that there is never a second server. */
  restart(): Promise<void> {
    this.lastRestart = this.lastRestart.then(async () => {
      await this.stop();
      await this.start();
    });
    return this.lastRestart;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client
      ?.dispose()
      .catch((error: unknown) => this.log.warn(`The server did not stop: ${String(error)}`));
  }

  async settingsChanged(): Promise<void> {
    await this.lastRestart;
    // The interpreter that was just selected may be the first that can run the server.
    if (this.health === "no Python") return this.restart();
    if (!this.client?.isRunning()) return;
    const settings = { steplint: serverSettings(this.selection) };
    await this.client.sendNotification(DidChangeConfigurationNotification.type, { settings });
  }

  cancelMeasuring(): void {
    if (this.client?.isRunning()) void this.client.sendNotification(cancelMeasuringNotification, {});
  }

  /** Null when the server has no answer, or is not there to give one. */
  async request<P, R>(type: RequestType<P, R, void>, parameters: RequestParam<P>): Promise<R | null> {
    await this.lastRestart;
    if (!this.client?.isRunning()) return null;
    try {
      return await this.client.sendRequest(type, parameters);
    } catch (error) {
      this.log.warn(`${type.method} failed: ${String(error)}`);
      return null;
    }
  }

  private async start(): Promise<void> {
    const interpreter = await this.findPython();
    if (!interpreter) return this.report("no Python");
    this.log.info(`Running on Python ${interpreter.version}: ${interpreter.executable}`);
    const folder = this.context.asAbsolutePath("server");
    const client = new LanguageClient(
      "steplint",
      {
        command: interpreter.executable,
        args: [...ISOLATED, path.join(folder, "launch.py"), this.context.globalStorageUri.fsPath],
        options: { cwd: folder, env: interpreter.environment },
      },
      this.clientOptions(),
    );
    this.client = client;
    client.onNotification(changedNotification, () => this.changed.fire());
    client.onNotification(lookedUpNotification, (outcome) => afterLookUp(outcome, this.context.globalState));
    client.onNotification(measuringNotification, (news) => this.measuring.fire(news));
    client.onDidChangeState(({ newState }) => {
      if (this.client !== client) return;
      this.report(
        newState === State.Running ? "running" : newState === State.Starting ? "starting" : "stopped",
      );
    });
    await client
      .start()
      .catch((error: unknown) => this.log.error(`The server did not start: ${String(error)}`));
  }

  private findPython(): Promise<Interpreter | undefined> {
    const { isTrusted, workspaceFolders = [] } = vscode.workspace;
    // The project's own interpreter is preferred because it parses the project's syntax.
    const preferred = [serverPython(), isTrusted ? serverSettings(this.selection).python : undefined];
    return findInterpreter({
      preferred: preferred.filter((file): file is string => Boolean(file)),
      forbidden: isTrusted ? [] : workspaceFolders.map((folder) => folder.uri.fsPath),
      environment: process.env,
      directory: this.context.extensionPath,
      log: (message) => this.log.info(message),
    });
  }

  private clientOptions(): LanguageClientOptions {
    return {
      documentSelector: DOCUMENTS,
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      markdown: { isTrusted: { enabledCommands: LINKED_COMMANDS } },
      // After a crash the library starts the server again, and gives up at the fifth in three minutes.
      connectionOptions: { maxRestartCount: 4 },
      // A function, so that a server started after a crash gets the settings of that moment.
      initializationOptions: () => ({
        settings: serverSettings(this.selection),
        clientCommands: CLIENT_COMMANDS,
        clientNotifications: [lookedUpNotification.method, measuringNotification.method],
        trusted: vscode.workspace.isTrusted,
        rulePageUri: 'command:steplint.showRule?["{name}"]',
      }),
      middleware: {
        workspace: {
          configuration: ({ items }) =>
            items.map(({ section, scopeUri }) =>
              section === "steplint"
                ? serverSettings(this.selection, scopeUri ? vscode.Uri.parse(scopeUri) : undefined)
                : null,
            ),
        },
      },
    };
  }

  private report(health: Health): void {
    if (health === this.health) return;
    this.health = health;
    this.changed.fire();
  }
}
