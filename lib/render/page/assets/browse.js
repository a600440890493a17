// Runs in the browser, on the elements and data that `../actions.ts` writes.
// The part of the address after `#` holds the filters, the order and the page, so a link or a reload shows the same rows.

// A browser takes this file as it is, so it has no types for these rules to check.
/* oxlint-disable typescript/no-unsafe-argument, typescript/no-unsafe-assignment */
/* oxlint-disable typescript/no-unsafe-member-access, typescript/no-unsafe-return */

const PAGE_SIZE = 100;
/** Marks an entry of the history that has been shown. On a return to it, the browser restores the reader's place. */
const VISITED = 'visited';
const numbers = new Intl.NumberFormat('en-US');
const collator = new Intl.Collator('en', { numeric: true });

const byId = (id) => document.getElementById(id);
const dataOf = (id) => JSON.parse(byId(id).textContent);

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function cellOf(row, key) {
  const value = key === 'outcome' ? element('span', `dot ${row.outcome}`, row.label) : row[key];
  const cell = element('td', key, value);
  if (key === 'action' && row.isForced) cell.classList.add('forced');
  if (row.notes[key]) cell.append(element('small', 'muted', row.notes[key]));
  if (key === 'message' && row.hint.length > 0) {
    const pieces = row.hint.map((piece, at) => (at % 2 === 1 ? element('code', '', piece) : piece));
    cell.append(element('p', 'fix', element('b', '', 'Next step: '), ...pieces));
  }
  return cell;
}

/** What a row shows, its name as people write it, and its outcome as a report does. */
function searchTextOf(row, keys) {
  const shown = keys.map((key) => (key === 'outcome' ? row.label : row[key]));
  const names = [`${row.namespace}/${row.name}`, `${row.namespace}/${row.object}`];
  return [...shown, row.outcome, ...Object.values(row.notes), row.hint.join(''), ...names].join(' ').toLowerCase();
}

/** The rows that a view asks for, in its order. A uid is not shown, so only a whole one matches. */
function select(rows, view, filters) {
  const words = (view.get('search') ?? '').toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = [...view].filter(([key, value]) => filters.includes(key) && value !== '');
  const matches = rows
    .filter((row) => chosen.every(([key, value]) => row[key] === value))
    .filter((row) => words.every((word) => row.text.includes(word) || row.uid === word));
  if (!view.has('sort')) return matches;
  const key = view.get('sort') === 'outcome' ? 'label' : view.get('sort');
  const sign = view.get('order') === 'descending' ? -1 : 1;
  return matches.toSorted((a, b) => sign * collator.compare(a[key], b[key]));
}

/** "1–100 of 250: 248 planned, 2 blocked" */
function describe(matches, first, last, labels) {
  if (matches.length === 0) return 'No action matches.';
  const split = Object.entries(labels).flatMap(([outcome, label]) => {
    const count = matches.filter((row) => row.outcome === outcome).length;
    return count > 0 ? `${numbers.format(count)} ${label.toLowerCase()}` : [];
  });
  const range = `${numbers.format(first + 1)}–${numbers.format(last)}`;
  return `${range} of ${numbers.format(matches.length)}: ${split.join(', ')}`;
}

/** Says why there are no rows: of the cluster that is chosen or searched for, or else of any. */
function explainNoRows(view, hasRows) {
  const notes = [...byId('no-rows').children];
  const named = (view.get('cluster') || view.get('search') || '').trim().toLowerCase();
  const fitting = notes.find(({ dataset }) => dataset.cluster.toLowerCase() === named) ?? notes.at(-1);
  for (const note of notes) note.hidden = hasRows || note !== fitting;
}

/** The lines are those of `-o csv`, one for each row. The byte order mark tells Excel that they are UTF-8. */
function download(matches, file) {
  const [header, ...lines] = dataOf('csv').split('\n');
  const text = `\uFEFF${[header, ...matches.map(({ place }) => lines[place])].join('\n')}\n`;
  const href = URL.createObjectURL(new Blob([text], { type: 'text/csv' }));
  Object.assign(element('a', ''), { href, download: file }).click();
}

function goTo(heading) {
  heading.focus({ preventScroll: true });
  heading.scrollIntoView();
}

/** A button that is really disabled would drop the keyboard's focus. */
function setDisabled(id, isDisabled) {
  byId(id).setAttribute('aria-disabled', isDisabled);
}

function onPress(id, act) {
  byId(id).addEventListener('click', () => byId(id).getAttribute('aria-disabled') !== 'true' && act());
}

function browse() {
  const labels = dataOf('outcomes');
  const headers = [...byId('table').tHead.rows[0].cells];
  const keys = headers.map(({ dataset }) => dataset.key);
  const fields = [...byId('filters').elements];
  const filters = fields.filter(({ options }) => options).map(({ name }) => name);
  const rows = dataOf('rows');
  for (const [place, row] of rows.entries()) {
    Object.assign(row, { place, label: labels[row.outcome] });
    row.text = searchTextOf(row, keys);
  }
  let view = new URLSearchParams();
  let matches = rows;
  let page = 1;

  function showRows(first, last) {
    const body = element('tbody', '');
    for (const row of matches.slice(first, last))
      body.append(element('tr', '', ...keys.map((key) => cellOf(row, key))));
    byId('table').tBodies[0].replaceWith(body);
    byId('count').textContent = describe(matches, first, Math.min(last, matches.length), labels);
  }

  function show() {
    matches = select(rows, view, filters);
    const pages = Math.ceil(matches.length / PAGE_SIZE);
    page = Math.max(1, Math.min(Number.parseInt(view.get('page')) || 1, pages));
    showRows((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
    explainNoRows(view, matches.length > 0);
    for (const header of headers) {
      header.ariaSort = header.dataset.key === view.get('sort') ? (view.get('order') ?? 'ascending') : null;
    }
    setDisabled('clear', !fields.some(({ name }) => view.get(name)));
    setDisabled('download', matches.length === 0);
    setDisabled('previous', page === 1);
    setDisabled('next', page >= pages);
  }

  /** An empty value takes its key out of the address. */
  function change(values) {
    for (const [key, value] of Object.entries({ page: '', ...values })) {
      if (value === '') view.delete(key);
      else view.set(key, value);
    }
    show();
    history.replaceState(VISITED, '', `#${view.toString()}`);
  }

  function readFilters() {
    change(Object.fromEntries(fields.map(({ name, value }) => [name, value])));
  }

  function readAddress() {
    view = new URLSearchParams(location.hash.includes('=') ? location.hash.slice(1) : '');
    for (const field of fields) {
      const value = view.get(field.name) ?? '';
      if (field.options && ![...field.options].some((option) => option.value === value))
        field.add(new Option(value, value));
      field.value = value;
    }
    show();
    if (view.size > 0 && history.state !== VISITED) goTo(byId('actions'));
    history.replaceState(VISITED, '');
  }

  function turn(step) {
    change({ page: page + step });
    byId('filters').scrollIntoView({ block: 'nearest' });
  }

  for (const header of headers) {
    const order = () => (header.ariaSort === 'ascending' ? 'descending' : 'ascending');
    header.addEventListener('click', () => change({ sort: header.dataset.key, order: order() }));
  }
  byId('filters').addEventListener('input', readFilters);
  byId('filters').addEventListener('submit', (event) => event.preventDefault());
  onPress('clear', () => {
    byId('filters').reset();
    readFilters();
  });
  onPress('download', () => download(matches, byId('download').dataset.file));
  onPress('previous', () => turn(-1));
  onPress('next', () => turn(1));
  addEventListener('popstate', readAddress);
  addEventListener('beforeprint', () => showRows(0, matches.length));
  addEventListener('afterprint', show);
  readAddress();
  return readAddress;
}

const showAddress = byId('rows') ? browse() : null;

// The entry is added to the history before the page scrolls, so that Back leads to where the reader was.
// A link to a heading leaves the filters in the address.
for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.addEventListener('click', (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const heading = byId(link.hash.slice(1));
    history.pushState(VISITED, '', heading ? location.href : link.hash);
    showAddress?.();
    goTo(heading ?? byId('actions'));
  });
}
