/** What a user does and sees in a VS Code window. Every step waits for a condition. */

import type { FrameLocator, Locator, Page } from "playwright-core";

/** Generous, as CI machines are small and busy. A step that succeeds takes no longer for it. */
export const PATIENCE_MS = 180_000;
const ATTEMPT_MS = 8_000;

export class Window {
  constructor(readonly page: Page) {}

  get status(): Locator {
    return this.page.locator('[id="steplint.steplint.steplint.status"]');
  }

  /** The content of the panel or preview that is showing. */
  get webview(): FrameLocator {
    return this.page.frameLocator("iframe.webview:visible").frameLocator("#active-frame");
  }

  async ready(): Promise<void> {
    await this.page.locator(".explorer-folders-view .monaco-list-row").first().waitFor();
    await this.command("View: Close Primary Side Bar");
  }

  /** VS Code may not have stored which files were open. */
  async reload(file: string): Promise<void> {
    await this.page.reload({ waitUntil: "commit" });
    await this.page.locator(".statusbar-item").first().waitFor();
    await this.open(file);
  }

  /** The visible lines that show `text`, hints included. */
  line(text: string): Locator {
    // The editor draws spaces as non-breaking ones.
    const pattern = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll(" ", "\\s+");
    return this.page
      .locator(".view-line:visible")
      .filter({ hasText: new RegExp(pattern) })
      .first();
  }

  async sees(text: string): Promise<void> {
    await this.line(text).waitFor();
  }

  async open(file: string): Promise<void> {
    await this.palette(file, file);
    await this.page
      .locator(`.editor-group-container.active .tab.active[data-resource-name="${file}"]`)
      .waitFor();
    await this.page
      .locator(":is(.editor-group-container.active, .notebookOverlay) .view-line:visible")
      .first()
      .waitFor();
  }

  async command(title: string): Promise<void> {
    await this.palette(`>${title}`, title);
  }

  /** Picks from the list that is open. */
  async choose(label: string): Promise<void> {
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first().click();
  }

  /** Answers the input box whose prompt has these words. */
  async answer(prompt: string, text: string): Promise<void> {
    await this.page.locator(".quick-input-message", { hasText: prompt }).waitFor();
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  /** Puts the cursor before the last character of `text`. */
  async click(text: string): Promise<void> {
    await this.page.mouse.click(...(await this.pointAt(text)));
  }

  /** Types over the word or number that ends `text`. */
  async replace(text: string, replacement: string): Promise<void> {
    await this.page.mouse.dblclick(...(await this.pointAt(text)));
    await this.page.keyboard.type(replacement);
  }

  async save(): Promise<void> {
    const unsaved = this.page.locator(".tab.active.dirty");
    await unsaved.waitFor();
    await this.page.keyboard.press("ControlOrMeta+s");
    await unsaved.waitFor({ state: "detached" });
  }

  toast(text: string): Locator {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  /** Follows a hint as a link, until `result` shows. */
  async follow(hint: string, result = this.page.locator(".quick-input-widget")): Promise<void> {
    const { keyboard, mouse } = this.page;
    await this.retrying(async () => {
      const [x, y] = await this.pointAt(hint);
      await keyboard.down("ControlOrMeta");
      await mouse.move(x - 2, y);
      await mouse.click(x, y);
      await keyboard.up("ControlOrMeta");
      await result.waitFor({ timeout: ATTEMPT_MS });
    });
  }

  /** Rests the mouse on `text` until a hover shows `expected`. */
  async hover(text: string, expected: string | RegExp): Promise<Locator> {
    const hover = this.page.locator(".monaco-hover:visible", { hasText: expected });
    await this.retrying(async () => {
      await this.page.mouse.move(0, 0);
      await this.page.mouse.move(...(await this.pointAt(text)), { steps: 2 });
      await hover.waitFor({ timeout: ATTEMPT_MS });
    });
    return hover;
  }

  /** Presses `keys` until the list of suggestions or actions has `label`, and takes it. */
  async take(keys: string, label: string | RegExp): Promise<void> {
    const row = this.page
      .locator(":is(.suggest-widget, .action-widget) .monaco-list-row:visible", { hasText: label })
      .first();
    await this.retrying(async () => {
      await this.page.keyboard.press(keys);
      await row.waitFor({ timeout: ATTEMPT_MS });
    });
    // The action list ignores clicks until the mouse has moved over it.
    await row.hover({ force: true });
    await row.click();
  }

  /** Leaves the window as it was found, without unsaved edits. */
  async reset(): Promise<void> {
    const tabs = this.page.locator(".tab");
    await this.page.mouse.move(0, 0);
    await this.page.keyboard.press("Escape");
    for (let open = await tabs.count(); open > 0; open--) {
      await tabs.first().click();
      // For 800 ms after a change, VS Code cuts the hints before the cursor, even in the next file.
      await this.page.keyboard.press("ControlOrMeta+Home");
      await this.command("View: Revert and Close Editor");
      await tabs.nth(open - 1).waitFor({ state: "detached" });
    }
  }

  /** Lists are filled once, so one opened while VS Code is still starting may lack the entry. */
  private async palette(query: string, label: string): Promise<void> {
    const input = this.page.locator(".quick-input-box input");
    const row = this.page.locator(".quick-input-list .monaco-list-row:visible", { hasText: label }).first();
    await this.retrying(async () => {
      await this.page.keyboard.press("F1");
      await input.fill(query, { timeout: ATTEMPT_MS });
      await row.click({ timeout: ATTEMPT_MS });
    });
  }

  private async retrying(attempt: () => Promise<void>): Promise<void> {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (Date.now() > deadline) throw error;
        await this.page.keyboard.press("Escape");
      }
    }
  }

  /** The middle of the last character of `text`, which may span several of a line's elements. */
  private async pointAt(text: string): Promise<[number, number]> {
    const point = await this.page.waitForFunction((wanted): [number, number] | undefined => {
      for (const line of Array.from(document.querySelectorAll(".view-line"))) {
        const start = line.textContent.replace(/\s/g, " ").indexOf(wanted);
        if (start < 0 || !line.checkVisibility({ visibilityProperty: true })) continue;
        let offset = start + wanted.length - 1;
        const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
        for (let node = walker.nextNode(); node; node = walker.nextNode()) {
          const length = node.textContent?.length ?? 0;
          if (offset < length) {
            const range = document.createRange();
            range.setStart(node, offset);
            range.setEnd(node, offset + 1);
            const { x, y, width, height } = range.getBoundingClientRect();
            return [x + width / 3, y + height / 2];
          }
          offset -= length;
        }
      }
      return undefined;
    }, text);
    return (await point.jsonValue()) as [number, number];
  }
}
