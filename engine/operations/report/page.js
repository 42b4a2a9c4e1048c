// The address holds the view: #base/RUN/12, #word/RUN/dog, #bases/RUN, or the id of a section or table.
// Users' words only ever become text nodes. Rows are added as they scroll into view, however many bases there are.
"use strict";

const PAGE = 60;
const LISTED_WORDS = 8;
const $ = (selector) => document.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const collator = new Intl.Collator(undefined, { numeric: true });
const runNames = $$("#run option").map((option) => option.textContent);
const loaded = [];
// `sorted` and `found` hold numbers of bases: all of them in the chosen order, and those that the search leaves.
const view = { run: null, sorted: [], found: [], base: null };

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const folded = (text) => text.toLowerCase().replaceAll("_", " ");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const address = (...parts) => "#" + parts.map(encodeURIComponent).join("/");
const baseLink = (base, text = base) => element("a", { href: address("base", view.run.name, base) }, text);
const wordLink = (word) => element("a", { href: address("word", view.run.name, word) }, word);
const labelOf = (base) => view.run.columns.find((column) => column.key === "shown_label").cells[base];
const cell = (className, ...children) => element("td", { className }, ...children);
const table = (rows) => element("table", {}, element("tbody", {}, ...rows.map((cells) => element("tr", {}, ...cells))));

function groupsOf(size, flat) {
  return Array.from({ length: flat.length / size }, (_, n) => flat.slice(n * size, (n + 1) * size));
}

function bar(share) {
  const fill = element("span");
  fill.style.width = `${100 * share}%`;
  return cell("bar", fill);
}

function topWords(base, count) {
  const { tops, words, links } = view.run;
  const top = groupsOf(3, tops[base].slice(0, 3 * count));
  return top.map(([word, coefficient, link]) => ({ word: words[word], coefficient, link: links[link] }));
}

function wordList(base) {
  const words = topWords(base, LISTED_WORDS).map(({ word, link }) => element("bdi", { className: link && "linked" }, word));
  return words.flatMap((word) => [", ", word]).slice(1);
}

function makeSortable(heading, sort) {
  heading.tabIndex = 0;
  heading.onclick = () => {
    const before = heading.getAttribute("aria-sort");
    const rises = sort(before ? before === "descending" : undefined);
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", rises ? "ascending" : "descending");
  };
  heading.onkeydown = (event) => event.key === "Enter" && heading.click();
}

// Whichever way they sort, items without a value come last.
function sortedBy(items, valueOf, rises) {
  const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b)) * (rises ? 1 : -1);
  const pairs = items.map((item) => [valueOf(item), item]);
  pairs.sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : compare(a, b)));
  return pairs.map(([, item]) => item);
}

// The list of bases

function openRun(name) {
  const place = Math.max(runNames.indexOf(name ?? view.run?.name), 0);
  const run = (loaded[place] ??= JSON.parse($$("script.run")[place].textContent));
  if (run === view.run) return;
  Object.assign(view, { run, sorted: run.order });
  $("#run").selectedIndex = place;
  $("#list thead tr").replaceChildren(...run.columns.map(listHeading));
  search();
}

function listHeading(column) {
  const heading = element("th", { className: column.isNumeric ? "n" : "", title: column.help }, column.title);
  const valueOf = (base) => (column.cells ? (column.ranks ?? column.cells)[base] : topWords(base, 1)[0]?.word ?? null);
  makeSortable(heading, (rises = column.risesFirst) => {
    view.sorted = sortedBy(view.run.order, valueOf, rises);
    search();
    return rises;
  });
  return heading;
}

function searchableText(run) {
  const words = run.words.map(folded);
  const texts = run.columns.filter((column) => column.cells && !column.isNumeric);
  return run.tops.map((top, base) => {
    const parts = [run.notes[base] ?? "", ...texts.map((column) => column.cells[base])].map(folded);
    for (let n = 0; n < top.length; n += 3) parts.push(words[top[n]]);
    return ` ${parts.join(" ")} `;
  });
}

function search() {
  const { run, sorted } = view;
  const query = folded($("#search").value).trim();
  view.found = sorted;
  if (query) {
    const texts = (run.texts ??= searchableText(run));
    const parts = query.split(/\s+/);
    // The base of that number comes first, then those with the whole word, then those with a word that holds it.
    const groups = [[], [], []];
    for (const base of sorted) {
      if (String(base) === query) groups[0].push(base);
      else if (parts.every((part) => texts[base].includes(part))) groups[texts[base].includes(` ${query} `) ? 1 : 2].push(base);
    }
    view.found = groups.flat();
  }
  const all = counted(sorted.length, "base");
  $("#count").textContent = query ? `${view.found.length.toLocaleString("en")} of ${all}` : all;
  $("#list tbody").replaceChildren();
  $("#list").scrollTop = 0;
  addRows();
}

function addRows() {
  const body = $("#list tbody");
  for (const base of view.found.slice(body.rows.length, body.rows.length + PAGE)) {
    const cells = view.run.columns.map((column) => {
      if (!column.cells) return cell("words", ...wordList(base));
      return cell(column.isNumeric ? "n" : column.key, column.key === "base" ? baseLink(base) : column.cells[base]);
    });
    const row = element("tr", { base }, ...cells);
    row.setAttribute("aria-selected", base === view.base);
    body.append(row);
  }
}

function select(base) {
  view.base = base;
  for (const row of $("#list tbody").rows) row.setAttribute("aria-selected", row.base === base);
  $("#list [aria-selected=true]")?.scrollIntoView({ block: "nearest" });
}

// The pane beside it

function sentence(parts) {
  const stretches = groupsOf(2, parts).map(([text, level]) => {
    if (!level) return text;
    const mark = element("mark", { title: `${level}% of the base’s highest activation` }, text);
    mark.style.setProperty("--level", level / 100);
    return mark;
  });
  return element("p", { className: "sentence", dir: "auto" }, ...stretches);
}

function aboutBase(base) {
  const { run } = view;
  if (!run.tops[base]) return [element("h2", {}, "No such base")];
  const facts = run.columns.filter((column) => column.cells && !["base", "shown_label"].includes(column.key));
  const words = topWords(base, Infinity);
  const rows = words.map(({ word, coefficient, link }) => [
    cell("", element(link ? "b" : "span", {}, wordLink(word))),
    cell("n", coefficient.toFixed(2)),
    bar(coefficient / words[0].coefficient),
    cell("faint", link),
  ]);
  const sentences = run.sentences?.[base] ?? [];
  return [
    element("h2", {}, baseLink(base, `Base ${base}`), ": ", labelOf(base)),
    element("p", { className: "faint" }, facts.map((column) => `${column.title} ${column.cells[base]}`).join(" · ")),
    ...(run.notes[base] ? [element("p", { className: "note" }, run.notes[base])] : []),
    ...(sentences.length ? [element("h3", {}, "Where it is strongest"), ...sentences.map(sentence)] : []),
    element("h3", {}, "Top words, and their links to the label"),
    rows.length ? table(rows) : "No word uses this base.",
  ];
}

function placeOfWord(typed) {
  const { words } = view.run;
  const exact = words.indexOf(typed);
  return exact >= 0 ? exact : (view.run.foldedWords ??= words.map(folded)).indexOf(folded(typed));
}

function aboutWord(typed) {
  const { words, allWords, codes } = view.run;
  const place = placeOfWord(typed);
  if (place < 0) {
    const held = words.length < allWords ? `This page holds ${words.length.toLocaleString("en")} of the run’s` : "The run has";
    return [element("h2", {}, `No word “${typed}”`), element("p", {}, `${held} ${counted(allWords, "word")}.`)];
  }
  const [active, ...pairs] = codes[place];
  const rows = groupsOf(2, pairs).map(([base, share]) => [
    cell("n", baseLink(base)),
    cell("", baseLink(base, labelOf(base)), element("div", { className: "faint" }, ...wordList(base))),
    cell("n", `${Math.round(share / 10)}%`),
    bar(share / pairs[1]),
  ]);
  const extent = active > rows.length ? `The ${rows.length} strongest of its ${active} bases` : counted(active, "base");
  return [
    element("h2", {}, "Bases of “", wordLink(words[place]), "”"),
    element("p", { className: "faint" }, `${extent}, each with its share of the sum of the word’s coefficients.`),
    table(rows),
  ];
}

function showDetail(kind, name) {
  const about = () => [$$("template.about")[$("#run").selectedIndex].content.cloneNode(true)];
  $("#detail").replaceChildren(...(kind === "base" ? aboutBase(Number(name)) : kind === "word" ? aboutWord(name) : about()));
  $("#detail").scrollTop = 0;
  select(kind === "base" ? Number(name) : null);
}

// Addresses and keys

function partsOfAddress() {
  try {
    return location.hash.slice(1).split("/").map(decodeURIComponent);
  } catch {
    return [];
  }
}

function follow() {
  const [kind, run, name] = partsOfAddress();
  const target = kind ? document.getElementById(kind) : null;
  const section = target?.closest("main > section") ?? $("#bases");
  for (const each of $$("main > section")) each.hidden = each !== section;
  for (const link of $$("header a")) link.toggleAttribute("aria-current", link.hash === `#${section.id}`);
  if (section.id !== "bases") return target.scrollIntoView();
  openRun(run);
  showDetail(kind, name ?? "");
}

// Typing and the arrow keys change the address without filling the history.
function replaceView(...parts) {
  history.replaceState(null, "", address(...parts));
  follow();
}

$("#search").oninput = () => {
  const typed = $("#search").value.trim();
  search();
  if (String(view.found[0]) === typed) replaceView("base", view.run.name, typed);
  else if (typed && (placeOfWord(typed) >= 0 || !view.found.length)) replaceView("word", view.run.name, typed);
  else replaceView("bases", view.run.name);
};

$("#run").onchange = () => {
  const [kind, , name] = partsOfAddress();
  const run = runNames[$("#run").selectedIndex];
  location.hash = kind === "word" ? address(kind, run, name) : address("bases", run);
};

$("#list tbody").onclick = (event) => {
  if (!event.target.closest("a")) location.hash = address("base", view.run.name, event.target.closest("tr").base);
};

document.onkeydown = (event) => {
  if ($("#bases").hidden || event.ctrlKey || event.metaKey || event.altKey || event.target === $("#run")) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && event.target !== $("#search")) {
    $("#search").focus();
    $("#search").select();
  } else if (step) {
    const next = view.found[view.found.indexOf(view.base) + step];
    if (next !== undefined) replaceView("base", view.run.name, next);
  } else {
    return;
  }
  event.preventDefault();
};

for (const heading of $$(".sortable th")) {
  const body = heading.closest("table").tBodies[0];
  const isNumeric = heading.classList.contains("n");
  const valueOf = (row) => {
    const text = row.cells[heading.cellIndex].textContent;
    const number = parseFloat(text.replaceAll(",", ""));
    return !isNumeric ? text : Number.isNaN(number) ? null : number;
  };
  makeSortable(heading, (rises = !isNumeric) => {
    body.append(...sortedBy([...body.rows], valueOf, rises));
    return rises;
  });
}

document.documentElement.classList.add("live");
new IntersectionObserver(([more]) => more.isIntersecting && view.run && addRows(), { root: $("#list"), rootMargin: "600px" }).observe($("#more"));
addEventListener("hashchange", follow);
follow();
