// Sends requests to the server one at a time, and publishes the view that each response holds.

import { getElement } from "./dom.js";

const TOKEN = new URLSearchParams(location.search).get("token");
const STATUS_CONFLICT = 409;
// Browsers reject a larger body in a request that outlives the page.
const MAX_KEEPALIVE_LENGTH = 15_000;

const listeners = [];
let view = null;
let queue = Promise.resolve();
let pendingCount = 0;

export function getView() {
  return view;
}

/** Call `listener(view, previousView)` after each response. */
export function subscribe(listener) {
  listeners.push(listener);
}

export function openFeature(name) {
  return enqueue(() => loadView(name), showError);
}

/**
 * Send the action that `buildAction(view)` returns, if any. It is called when the earlier requests have finished,
 * because an action refers to bins by their index in the latest view.
 */
export function sendAction(buildAction, handleError = showError) {
  return enqueue(async () => {
    const action = buildAction(view);
    if (!action) {
      return;
    }
    const body = JSON.stringify({ revision: view.revision, feature: view.feature.name, action });
    try {
      publishView(
        await fetchJson("api/actions", { method: "POST", body, keepalive: body.length < MAX_KEEPALIVE_LENGTH }),
      );
    } catch (error) {
      if (error.status === STATUS_CONFLICT) {
        await loadView(view.feature.name);
      }
      throw error;
    }
  }, handleError);
}

export async function fetchJson(url, options = {}) {
  const headers = { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json" };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Error("The editor has stopped. Run the same woesql edit command again to recover unsaved edits.");
  });
  const content = await response.json();
  if (!response.ok) {
    throw Object.assign(new Error(content.error), { status: response.status });
  }
  return content;
}

export function showError(error) {
  showMessage(error.message, "error");
}

function showMessage(text, className) {
  const message = getElement("message");
  message.className = className;
  message.querySelector("p").textContent = text;
  message.hidden = !text;
}

async function loadView(name) {
  publishView(await fetchJson(`api/view?${new URLSearchParams(name ? { feature: name } : {})}`));
}

function publishView(newView) {
  const previousView = view;
  view = newView;
  showMessage(view.warnings.join("\n"), "warning");
  for (const listener of listeners) {
    listener(view, previousView);
  }
}

/** Run `request` after the earlier ones, and resolve to whether it succeeded. */
function enqueue(request, handleError) {
  updatePendingCount(1);
  queue = queue.then(async () => {
    try {
      await request();
      return true;
    } catch (error) {
      handleError(error);
      return false;
    } finally {
      updatePendingCount(-1);
    }
  });
  return queue;
}

function updatePendingCount(change) {
  pendingCount += change;
  document.body.setAttribute("aria-busy", pendingCount > 0);
}
