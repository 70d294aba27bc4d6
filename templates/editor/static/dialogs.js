// The dialog that saves the model, and the list of shortcuts.

import { getView, sendAction } from "./client.js";
import { getElement, handleSubmit } from "./dom.js";

const saveDialog = getElement("save-dialog");

export function initializeDialogs() {
  getElement("open-save").addEventListener("click", openSaveDialog);
  getElement("show-shortcuts").addEventListener("click", openShortcutsDialog);
  getElement("write-rules").addEventListener("change", updateRulesField);
  handleSubmit(saveDialog.querySelector("form"), saveModel);
  for (const button of document.querySelectorAll("[data-close]")) {
    button.addEventListener("click", () => button.closest("dialog").close());
  }
}

export function openShortcutsDialog() {
  getElement("shortcuts-dialog").showModal();
}

export function openSaveDialog() {
  const { output } = getView();
  getElement("model-name").value = output.model_name;
  getElement("rules-name").value = output.rules_name;
  getElement("write-rules").checked = output.writes_rules;
  getElement(output.is_scorecard ? "as-scorecard" : "as-bins").checked = true;
  getElement("save-directory").textContent = `In ${output.directory}`;
  getElement("save-error").textContent = "";
  updateRulesField();
  saveDialog.showModal();
}

function updateRulesField() {
  getElement("rules-name").disabled = !getElement("write-rules").checked;
}

async function saveModel() {
  const action = {
    type: "save",
    model_name: getElement("model-name").value,
    rules_name: getElement("write-rules").checked ? getElement("rules-name").value : null,
    as_scorecard: getElement("as-scorecard").checked,
  };
  const showSaveError = (error) => (getElement("save-error").textContent = error.message);
  if (await sendAction(() => action, showSaveError)) {
    saveDialog.close();
  }
}
