// Starts `entdef lsp` for VS Code. All that the editor shows comes from there.
/* global require, exports */
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @param {import("vscode").ExtensionContext} context */
exports.activate = async (context) => {
  const settings = vscode.workspace.getConfiguration("entdef");
  const watcher = vscode.workspace.createFileSystemWatcher("**/*.def");
  // Not the old side of a diff, whose imports are nowhere on the disk.
  const documentSelector = ["file", "untitled"].map((scheme) => ({ language: "entdef", scheme }));
  const client = new LanguageClient(
    "entdef",
    "entdef",
    { command: settings.get("path", "entdef"), args: ["lsp", ...settings.get("arguments", [])] },
    { documentSelector, synchronize: { fileEvents: watcher } },
  );
  context.subscriptions.push(watcher, client);
  await client.start();
};
