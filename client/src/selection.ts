/** The interpreter selected in the Python Environments or the Python extension, if and when one is there. */

import * as path from "node:path";
import * as vscode from "vscode";

/** The parts of the two extensions' APIs that steplint uses. */
interface PythonApi {
  environments?: {
    getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
    onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
  };
}

interface EnvironmentsApi {
  getEnvironment?(scope?: vscode.Uri): Promise<{ execInfo: { run: { executable: string } } } | undefined>;
  onDidChangeEnvironment: vscode.Event<unknown>;
}

export class PythonSelection implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly subscriptions: { dispose(): unknown }[] = [this.changed];
  private python: PythonApi["environments"];
  private environments: EnvironmentsApi | undefined;
  /** The last answers of Python Environments, which cannot be waited for, by workspace folder. */
  private answers = new Map<string | undefined, string | undefined>();
  private latest = 0;

  constructor(private readonly log: vscode.LogOutputChannel) {
    this.subscriptions.push(
      vscode.extensions.onDidChange(() => this.connect()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.connect()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => void this.askEnvironments()),
    );
    this.connect();
  }

  interpreter(resource?: vscode.Uri): string | undefined {
    const folder = resource && vscode.workspace.getWorkspaceFolder(resource);
    const selected = [
      this.answers.get(folder?.uri.toString()),
      this.python?.getActiveEnvironmentPath(resource).path,
    ];
    // With nothing selected, the answer is a bare "python".
    return selected.find((file) => file && path.isAbsolute(file));
  }

  private connect(): void {
    void this.activate<PythonApi>("ms-python.python").then((api) => {
      if (!api?.environments || this.python) return;
      this.python = api.environments;
      this.subscriptions.push(this.python.onDidChangeActiveEnvironmentPath(() => this.changed.fire()));
      this.changed.fire();
    });
    // Where the user has turned it off, it gives no API.
    void this.activate<EnvironmentsApi>("ms-python.vscode-python-envs").then((api) => {
      if (!api?.getEnvironment || this.environments) return;
      this.environments = api;
      this.subscriptions.push(api.onDidChangeEnvironment(() => void this.askEnvironments()));
      void this.askEnvironments();
    });
  }

  private async activate<Api>(id: string): Promise<Api | undefined> {
    // Once woken, these extensions may start the interpreters that they find in the workspace.
    if (!vscode.workspace.isTrusted) return undefined;
    try {
      return await vscode.extensions.getExtension<Api | undefined>(id)?.activate();
    } catch (error) {
      this.log.warn(`${id} did not start: ${String(error)}`);
      return undefined;
    }
  }

  private async askEnvironments(): Promise<void> {
    const turn = ++this.latest;
    const answers: typeof this.answers = new Map();
    try {
      for (const scope of [undefined, ...(vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri)]) {
        answers.set(
          scope?.toString(),
          (await this.environments?.getEnvironment?.(scope))?.execInfo.run.executable,
        );
      }
    } catch (error) {
      this.log.warn(`Python Environments gave no interpreter: ${String(error)}`);
    }
    if (turn !== this.latest) return;
    this.answers = answers;
    this.changed.fire();
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }
}
