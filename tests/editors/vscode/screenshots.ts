/** The pictures in docs/images. scripts/screenshot.py runs this. */

import { Editor } from "./editor";
import { FINE_TUNING, MODEL, suite } from "./suite";

const editor = new Editor({
  scale: 1.5,
  files: { "train.py": FINE_TUNING, "gpt2/config.json": MODEL },
  settings: {
    "workbench.colorTheme": "Dark Modern",
    "workbench.activityBar.location": "hidden",
    "breadcrumbs.enabled": false,
    "editor.hover.above": false,
  },
});
const picture = suite(editor);

picture("hints and a hover", async (window) => {
  await window.page.setViewportSize({ width: 1000, height: 590 });
  await window.open("steps_545.py");
  await window.sees("545 steps");
  await window.status.waitFor();
  await window.hover("save_steps", "checkpoints");
  await window.page.screenshot({ path: "docs/images/editor.png" });
});

picture("memory", async (window) => {
  await window.page.setViewportSize({ width: 1500, height: 800 });
  await window.open("train.py");
  await window.status.waitFor();
  await window.command("steplint: Show run plan");
  await window.page.mouse.move(300, 600);
  await window.webview.getByText("Memory and disk").evaluate((heading) => heading.scrollIntoView());
  await window.page.screenshot({ path: "docs/images/memory.png" });
});

picture("the run plan", async (window) => {
  await window.page.setViewportSize({ width: 1400, height: 860 });
  editor.configure({ "workbench.colorTheme": "Light Modern" });
  await window.page.locator(".monaco-workbench.vs").waitFor();
  await window.open("steps_545.yaml");
  await window.sees("545 steps");
  await window.command("steplint: Show run plan");
  await window.page.mouse.move(300, 600);
  await window.webview.locator("svg").waitFor();
  await window.page.screenshot({ path: "docs/images/run-plan.png" });
});
