// The keyboard shortcuts that work anywhere on the page. index.html lists them.

import { getView, sendAction } from "./client.js";
import { focusCut } from "./cut_handles.js";
import { openSaveDialog, openShortcutsDialog } from "./dialogs.js";
import { getElement } from "./dom.js";
import { selectTab } from "./panels.js";
import { openAdjacentFeature, refitScorecard, toggleInclusion } from "./sidebar.js";
import { binSelection, categorySelection, mergeSelectedBins, splitSelectedBin } from "./tables.js";

const TEXT_FIELDS = "textarea, input:not([type=checkbox])";
const HANDLER_BY_KEY = {
  "/": () => focusField("search"),
  "?": openShortcutsDialog,
  j: () => openAdjacentFeature(1),
  k: () => openAdjacentFeature(-1),
  i: () => toggleInclusion(),
  b: focusBins,
  g: () => {
    selectTab("categories");
    categorySelection.focusActiveRow();
  },
  q: () => {
    selectTab("sql");
    getElement("dialect").focus();
  },
  m: () => (getElement("merge").hidden ? getElement("destination").focus() : mergeSelectedBins()),
  s: () => getElement("split").hidden || splitSelectedBin(),
  x: focusSelectedCut,
  c: () => focusField("cuts"),
  n: () => getElement("note").focus(),
  r: refitScorecard,
};

export function handleShortcut(event) {
  const handler = getView() && !document.querySelector("dialog[open]") && findHandler(event);
  if (handler) {
    event.preventDefault();
    handler();
  }
}

function findHandler(event) {
  const key = event.key.toLowerCase();
  if (key === "escape") {
    return () => {
      getElement("message").hidden = true;
      focusBins();
    };
  }
  if (event.altKey) {
    return null;
  }
  if (!event.ctrlKey && !event.metaKey) {
    return event.target.matches(`${TEXT_FIELDS}, select`) ? null : HANDLER_BY_KEY[key];
  }
  if (key === "s") {
    return openSaveDialog;
  }
  // Text that is being typed has the browser's undo history.
  const isTyping = event.target.matches(TEXT_FIELDS) && event.target.value !== event.target.defaultValue;
  if ((key === "z" || key === "y") && !isTyping) {
    return () => sendAction(() => ({ type: key === "y" || event.shiftKey ? "redo" : "undo" }));
  }
  return null;
}

function focusField(id) {
  getElement(id).focus();
  getElement(id).select();
}

function focusBins() {
  selectTab("bins");
  binSelection.focusActiveRow();
}

/** Focus the upper bound of the first selected range. */
function focusSelectedCut() {
  const firstRangeIndex = getView().feature.bins.findIndex((bin) => bin.kind === "range");
  focusCut((binSelection.indices[0] ?? 0) - firstRangeIndex);
}
