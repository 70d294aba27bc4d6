// The selected rows of a table, and the mouse and keyboard handlers that change them.

export class RowSelection {
  #table;
  #onChange;
  #anchorIndex = 0;
  #activeIndex = 0;
  #indices = new Set();

  /** Each row of `table` has a `data-key` that is its index. `onChange` is called after the selection changes. */
  constructor(table, onChange = () => {}) {
    this.#table = table;
    this.#onChange = onChange;
    table.addEventListener("keydown", (event) => this.#handleKey(event));
    table.addEventListener("click", (event) => {
      const row = event.target.closest("tbody tr");
      if (row) {
        this.selectWithModifiers(getRowIndex(row), event);
      }
    });
  }

  get indices() {
    return [...this.#indices].sort((left, right) => left - right);
  }

  /** Select only the row at `index`, or no row if it is null. */
  selectOnly(index) {
    this.#indices = new Set(index === null ? [] : [index]);
    this.#anchorIndex = index ?? 0;
    this.#activeIndex = index ?? 0;
    this.updateRows();
  }

  /** Select the row at `index` as a click does: Shift extends the selection, and Ctrl or Command toggles the row. */
  selectWithModifiers(index, event) {
    if (event.shiftKey) {
      const rowIndices = this.#listRows().map(getRowIndex);
      const bounds = [Math.max(rowIndices.indexOf(this.#anchorIndex), 0), rowIndices.indexOf(index)];
      this.#indices = new Set(rowIndices.slice(Math.min(...bounds), Math.max(...bounds) + 1));
    } else if (event.ctrlKey || event.metaKey) {
      this.#toggleRow(index);
    } else {
      this.selectOnly(index);
    }
    this.#activateRow(index);
  }

  focusActiveRow() {
    this.#table.querySelector('[tabindex="0"]')?.focus();
  }

  /** Mark the selected rows, and forget those that the table no longer has. Only the active row is a tab stop. */
  updateRows() {
    const rows = this.#listRows();
    const activeRow = rows.find((row) => getRowIndex(row) === this.#activeIndex) ?? rows[0];
    this.#indices = this.#indices.intersection(new Set(rows.map(getRowIndex)));
    for (const row of rows) {
      row.setAttribute("aria-selected", this.#indices.has(getRowIndex(row)));
      row.tabIndex = row === activeRow ? 0 : -1;
    }
    this.#onChange();
  }

  #handleKey(event) {
    const row = event.target;
    const destinations = {
      ArrowUp: row.previousElementSibling,
      ArrowDown: row.nextElementSibling,
      Home: row.parentElement.firstElementChild,
      End: row.parentElement.lastElementChild,
    };
    const destination = destinations[event.key];
    if (event.key === " ") {
      this.#toggleRow(getRowIndex(row));
      this.#activateRow(getRowIndex(row));
    } else if (destination && (event.ctrlKey || event.metaKey)) {
      this.#activateRow(getRowIndex(destination));
    } else if (destination) {
      this.selectWithModifiers(getRowIndex(destination), event);
    } else if (destination === undefined) {
      return;
    }
    event.preventDefault();
  }

  #toggleRow(index) {
    this.#indices = this.#indices.symmetricDifference(new Set([index]));
    this.#anchorIndex = index;
  }

  #activateRow(index) {
    this.#activeIndex = index;
    this.updateRows();
    this.focusActiveRow();
  }

  #listRows() {
    return [...this.#table.querySelectorAll("tbody tr")];
  }
}

function getRowIndex(row) {
  return Number(row.dataset.key);
}
