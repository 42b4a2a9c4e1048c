// The address holds the whole view: #base/RUN/12, #word/RUN/dog, #bases/RUN, or the id of a section or table, and then
// options such as ?search=music&sort=-map. Every control changes the address, and `follow` shows what it says.
// Users' words only ever become text nodes. Rows are added as they scroll into view, however many bases there are.
"use strict";

const PAGE = 60;
const LISTED_WORDS = 8;
const HOLDING = "From this strength, the label is true of most firings.";
const KINDS = ["bases", "base", "word"];
const $ = (selector) => document.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const collator = new Intl.Collator(undefined, { numeric: true });
const runNames = $$("#run option").map((option) => option.textContent);
const loaded = [];
// `parts` and `options` are those of the address. `found` holds the numbers of the listed bases, in order, and
// `listing` the run, search and sort that they were found for.
const view = { parts: [], options: {}, run: null, listing: null, found: [], base: null };

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const folded = (text) => text.toLowerCase().replaceAll("_", " ");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const linkTo = (parts, text) => element("a", { href: address(parts) }, text);
const baseLink = (base, text = base) => linkTo(["base", view.run.name, base], text);
const wordLink = (word) => linkTo(["word", view.run.name, word], word);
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

// Those that the base raises, and those that it lowers.
function promotedTokens({ promoted }, base) {
  const all = groupsOf(2, promoted?.rises[base] ?? []).map(([token, rise]) => ({ token: promoted.tokens[token], rise: rise / 100 }));
  return [all.slice(0, all.length / 2), all.slice(all.length / 2)];
}

function wordList(base) {
  const words = topWords(base, LISTED_WORDS).map(({ word, link }) => element("bdi", { className: link && "linked" }, word));
  return words.flatMap((word) => [", ", word]).slice(1);
}

// An order is a column's key, after a minus if it falls. A heading sorts one way, then the other, then not at all.
function makeSortable(heading, option, key, risesFirst) {
  const orders = risesFirst ? [key, `-${key}`] : [`-${key}`, key];
  Object.assign(heading, { tabIndex: 0, key });
  heading.addEventListener("click", () => {
    replaceView(view.parts, { [option]: orders[orders.indexOf(view.options[option]) + 1] });
  });
  heading.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    heading.click();
  });
}

// Gives the place of the column that the order names, or -1, and whether it rises.
function markOrder(headings, order) {
  const place = headings.findIndex(({ key }) => order === key || order === `-${key}`);
  const rises = order === headings[place]?.key;
  for (const heading of headings) heading.removeAttribute("aria-sort");
  headings[place]?.setAttribute("aria-sort", rises ? "ascending" : "descending");
  return [place, rises];
}

// Whichever way they sort, items without a value come last.
function sortedBy(items, valueOf, rises) {
  const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b)) * (rises ? 1 : -1);
  const pairs = items.map((item) => [valueOf(item), item]);
  pairs.sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : compare(a, b)));
  return pairs.map(([, item]) => item);
}

// The tables of scores

const fixedTables = $$(".sortable").map((node, place) => ({
  option: `sort${place}`,
  headings: $$("th", node),
  body: node.tBodies[0],
  rows: [...node.tBodies[0].rows],
}));
const holdsNumbers = (heading) => heading.classList.contains("n");

function sortFixedTable({ option, headings, body, rows }) {
  const [place, rises] = markOrder(headings, view.options[option]);
  const valueOf = (row) => {
    const text = row.cells[place].textContent;
    const number = parseFloat(text.replaceAll(",", ""));
    return !holdsNumbers(headings[place]) ? text : Number.isNaN(number) ? null : number;
  };
  body.append(...(place < 0 ? rows : sortedBy(rows, valueOf, rises)));
  if (place >= 0) body.closest("details")?.setAttribute("open", "");
}

// The list of bases

function openRun(name) {
  const place = runNames.indexOf(name);
  view.run = place < 0 ? null : (loaded[place] ??= JSON.parse($$("script.run")[place].textContent));
  $("#run").selectedIndex = place;
  $("#search").disabled = !view.run;
  $("#list thead tr").replaceChildren(...(view.run?.columns ?? []).map(listHeading));
}

function listHeading(column) {
  const heading = element("th", { className: column.isNumeric ? "n" : "", title: column.help }, column.title);
  makeSortable(heading, "sort", column.key, column.risesFirst);
  return heading;
}

// For each base: all its text, that of when it fires, and that of what it leads to.
function searchableText(run) {
  const words = run.words.map(folded);
  const texts = run.columns.filter((column) => column.cells && !column.isNumeric && column.key !== "leads_to");
  const leadsTo = run.columns.find((column) => column.key === "leads_to");
  return run.tops.map((top, base) => {
    const parts = [run.notes[base] ?? "", run.rules[base] ?? "", ...texts.map((column) => column.cells[base])].map(folded);
    for (let n = 0; n < top.length; n += 3) parts.push(words[top[n]]);
    const effects = folded([leadsTo?.cells[base], ...promotedTokens(run, base)[0].map(({ token }) => token)].join(" "));
    return { "": ` ${parts.join(" ")} ${effects} `, "fires on": ` ${parts.join(" ")} `, "leads to": ` ${effects} ` };
  });
}

// The base of that number comes first, then those with the whole word, then those with a word that holds it.
function matches(run, typed) {
  const texts = (run.texts ??= searchableText(run));
  const [, side = "", query] = (run.promoted ? /^(?:(fires on|leads to)\s+)?(.*)/s : /^()(.*)/s).exec(typed);
  const parts = query.split(/\s+/);
  const groups = [[], [], []];
  for (const base of run.order) {
    const text = texts[base][side];
    if (String(base) === query) groups[0].push(base);
    else if (parts.every((part) => text.includes(part))) groups[text.includes(` ${query} `) ? 1 : 2].push(base);
  }
  return groups.flat();
}

function listBases() {
  const { run, options } = view;
  const query = folded(options.search ?? "").trim();
  const found = !run ? [] : query ? matches(run, query) : run.order;
  const [place, rises] = markOrder($$("#list th"), options.sort);
  const column = run?.columns[place];
  const valueOf = (base) => (column.cells ? (column.ranks ?? column.cells)[base] : topWords(base, 1)[0]?.word ?? null);
  view.found = column ? sortedBy(found, valueOf, rises) : found;
  const some = query ? `${found.length.toLocaleString("en")} of ` : "";
  $("#count").textContent = run ? some + counted(run.order.length, "base") : "";
  $("#list tbody").replaceChildren();
  $("#list").scrollTop = 0;
  addRows();
}

function addRows() {
  const body = $("#list tbody");
  for (const base of view.found.slice(body.rows.length, body.rows.length + PAGE)) {
    // Tab passes over the list, which may never end. The arrow keys move in it.
    const number = Object.assign(baseLink(base), { tabIndex: -1 });
    const cells = view.run.columns.map((column) => {
      if (!column.cells) return cell("words", ...wordList(base));
      return cell(column.isNumeric ? "n" : column.key, column.key === "base" ? number : column.cells[base]);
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

function aboutRule(base) {
  const { rules, holdsFrom, columns } = view.run;
  const score = columns.find((column) => column.key === "rule_score");
  const leadsTo = columns.find((column) => column.key === "leads_to")?.cells[base];
  const lines = [
    rules[base] && ["Fires on", element("bdi", {}, rules[base])],
    rules[base] && ["Score", `${score.cells[base]} `, element("span", { className: "faint" }, score.help)],
    holdsFrom[base] && ["Holds from", `${holdsFrom[base]} `, element("span", { className: "faint" }, HOLDING)],
    leadsTo && ["Leads to", element("bdi", {}, leadsTo)],
  ].filter(Boolean);
  const entries = lines.flatMap(([term, ...parts]) => [element("dt", {}, term), element("dd", {}, ...parts)]);
  return entries.length ? [element("dl", {}, ...entries)] : [];
}

function aboutEffect(base) {
  const [raised, lowered] = promotedTokens(view.run, base);
  if (!raised.length) return [];
  const longest = Math.max(raised[0].rise, -lowered[0].rise) || 1;
  const cells = ({ token, rise }) => [cell("", element("bdi", {}, token)), cell("n", rise.toFixed(2)), bar(Math.abs(rise) / longest)];
  return [
    element("h3", {}, "Tokens whose logits it raises, and lowers"),
    table(raised.map((each, rank) => [...cells(each), ...cells(lowered[rank])])),
    element("p", { className: "faint" }, view.run.promoted.verdicts[base]),
  ];
}

function aboutBase(base) {
  const { run } = view;
  const facts = run.columns.filter((column) => column.cells && !["base", "shown_label", "explanation", "rule_score", "leads_to"].includes(column.key));
  const words = topWords(base, Infinity);
  const rows = words.map(({ word, coefficient, link }) => [
    cell("", element(link ? "b" : "span", {}, wordLink(word))),
    cell("n", coefficient.toFixed(2)),
    bar(coefficient / words[0].coefficient),
    cell("faint", link),
  ]);
  const explanation = run.columns.find((column) => column.key === "explanation")?.cells[base];
  const sentences = run.sentences?.[base] ?? [];
  // The rule has a line of its own.
  const [label, rule] = [labelOf(base), run.rules[base]];
  const name = rule && label.endsWith(rule) ? label.slice(0, -rule.length).replace(/(: | · )$/, "") : label;
  return [
    element("h2", {}, baseLink(base, `Base ${base}`), name && ": ", name),
    ...aboutRule(base),
    element("p", { className: "faint" }, facts.map((column) => `${column.title} ${column.cells[base]}`).join(" · ")),
    ...(run.notes[base] ? [element("p", { className: "note" }, run.notes[base])] : []),
    ...(explanation ? [element("p", { className: "note" }, `Imported explanation: ${explanation}`)] : []),
    ...(sentences.length ? [element("h3", {}, "Where it is strongest"), ...sentences.map(sentence)] : []),
    ...aboutEffect(base),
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
    return missing(`No word “${typed}”`, `${held} ${counted(allWords, "word")}.`);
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

function missing(heading, ...advice) {
  return [element("h2", {}, heading), element("p", {}, ...advice)];
}

function numberOfBase(name) {
  return /^\d+$/.test(name) && Number(name) < view.run?.tops.length ? Number(name) : null;
}

function detail(kind, runName, name) {
  const runLinks = runNames.flatMap((each) => [", ", linkTo(["bases", each], each)]).slice(1);
  if (!KINDS.includes(kind)) return missing("No such page", "This report has no page at this address. Its runs: ", ...runLinks);
  if (!view.run) return missing(`No run “${runName ?? ""}”`, "This report holds ", ...runLinks, ".");
  if (kind === "word") return aboutWord(name);
  if (kind === "bases") return [$$("template.about")[$("#run").selectedIndex].content.cloneNode(true)];
  if (view.base !== null) return aboutBase(view.base);
  return missing(`No base “${name}”`, `The bases of ${runName} are numbered from 0 to ${view.run.tops.length - 1}.`);
}

// Addresses and keys

function address(parts, changes = {}) {
  const options = new URLSearchParams(Object.entries({ ...view.options, ...changes }).filter(([, value]) => value));
  return "#" + [parts.map(encodeURIComponent).join("/"), String(options)].filter(Boolean).join("?");
}

function readAddress() {
  const [path, options] = location.hash.slice(1).split(/\?(?=\w+=)(.*)/);
  view.options = Object.fromEntries(new URLSearchParams(options));
  try {
    view.parts = path.split("/").map(decodeURIComponent);
  } catch {
    view.parts = [path];
  }
}

function showBases(hasMoved) {
  const [kind, runName, ...rest] = view.parts;
  const { search = "", sort } = view.options;
  const name = rest.join("/");
  const wantedRun = KINDS.includes(kind) ? runName : undefined;
  if (wantedRun !== view.run?.name || !view.run) openRun(wantedRun);
  if ($("#search").value !== search) $("#search").value = search;
  const listing = JSON.stringify([wantedRun, search, sort]);
  if (listing !== view.listing) listBases();
  view.listing = listing;
  select(kind === "base" ? numberOfBase(name) : null);
  $("#detail").replaceChildren(...detail(kind, runName, name));
  if (hasMoved) $("#detail").scrollTop = 0;
}

function follow() {
  const before = String(view.parts);
  readAddress();
  const [kind] = view.parts;
  if (["", "bases"].includes(kind) && !view.parts[1]) return replaceView(["bases", view.run?.name ?? runNames[0]]);
  const hasMoved = String(view.parts) !== before;
  const target = document.getElementById(kind);
  const section = target?.closest("main > section") ?? $("#bases");
  for (const each of $$("main > section")) each.hidden = each !== section;
  for (const each of $$("header a")) each.toggleAttribute("aria-current", each.hash.split(/[/?]/)[0] === `#${section.id}`);
  if (section.id === "bases") {
    showBases(hasMoved);
    // So that the way back from the scores leads to the same list.
    $("header a").href = view.run ? address(["bases", view.run.name]) : "#bases";
  } else {
    fixedTables.forEach(sortFixedTable);
    if (hasMoved) target.scrollIntoView();
  }
}

// Typing, sorting and the arrow keys change the address without filling the history.
function replaceView(parts, changes) {
  history.replaceState(null, "", address(parts, changes));
  follow();
}

$("#search").oninput = () => {
  const search = $("#search").value;
  const typed = search.trim();
  const isWord = typed && (placeOfWord(typed) >= 0 || !matches(view.run, folded(typed)).length);
  const kind = numberOfBase(typed) !== null ? "base" : isWord ? "word" : null;
  replaceView(kind ? [kind, view.run.name, typed] : ["bases", view.run.name], { search });
};

$("#run").onchange = () => {
  const [kind, , ...word] = view.parts;
  const run = runNames[$("#run").selectedIndex];
  location.hash = address(kind === "word" ? [kind, run, ...word] : ["bases", run]);
};

$("#list tbody").onclick = (event) => {
  if (!event.target.closest("a")) location.hash = address(["base", view.run.name, event.target.closest("tr").base]);
};

document.onkeydown = (event) => {
  if ($("#bases").hidden || event.ctrlKey || event.metaKey || event.altKey || event.target === $("#run")) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && event.target !== $("#search")) {
    $("#search").focus();
    $("#search").select();
  } else if (step) {
    const next = view.found[view.found.indexOf(view.base) + step];
    if (next !== undefined) replaceView(["base", view.run.name, next]);
  } else {
    return;
  }
  event.preventDefault();
};

for (const { option, headings } of fixedTables) {
  headings.forEach((heading, place) => makeSortable(heading, option, String(place), !holdsNumbers(heading)));
}

document.documentElement.classList.add("live");
new IntersectionObserver(([more]) => more.isIntersecting && view.run && addRows(), { root: $("#list"), rootMargin: "600px" }).observe($("#more"));
addEventListener("hashchange", follow);
follow();
