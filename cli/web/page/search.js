import { changed, current, go, toDocument, toSearch } from "./address.js";
import { ask } from "./api.js";
import { element, fill, problem } from "./dom.js";
import { chosenFilters, FACETS, facetList } from "./facets.js";
import { count, counted, place, typeName, visible } from "./format.js";
import { histogram } from "./histogram.js";

const SORTS = {
  "": "Best first",
  "-date": "Newest first",
  date: "Oldest first",
  "-size": "Largest first",
  title: "By title",
  path: "By path",
};

/** The hit that was opened last gets the focus back. */
let opened = null;

function snippet(hit) {
  const characters = [...hit.snippet];
  const edges = [0, ...hit.highlights.flat()];
  const pieces = edges.map((edge, i) => characters.slice(edge, edges[i + 1]).join(""));
  return element(
    "p.snippet",
    { dir: "auto" },
    pieces.map((piece, i) => (i % 2 ? element("mark", piece) : piece)),
  );
}

function hitItem(hit) {
  const link = { href: toDocument(hit.id), "data-id": hit.id, dir: "auto", onclick: () => (opened = hit.id) };
  return element(
    "li",
    element(
      "div.row",
      element("a.title", link, visible(hit.title) || "Untitled"),
      element("span.tag", { title: hit.contentType }, typeName(hit.contentType)),
      hit.copies > 0 && element("span.tag", `+${counted(hit.copies, "copy", "copies")}`),
      hit.state !== "read" && element("span.tag.warning", hit.state),
      element("time.faint.end", hit.date?.split("T")[0]),
    ),
    element("div.place", place(hit), hit.page && hit.highlights.length > 0 && `, page ${hit.page}`),
    hit.snippet && snippet(hit),
  );
}

function sorter() {
  const chosen = current().get("sort") ?? "";
  return element(
    "select.end",
    { "aria-label": "Order", onchange: (event) => go(toSearch({ sort: event.target.value })) },
    Object.entries(SORTS).map(([value, label]) => new Option(label, value, false, value === chosen)),
  );
}

function pager({ previous, next, hits }) {
  const offset = Number(current().get("offset"));
  const link = (label, key, to) =>
    to >= 0 && element("a.button", { href: changed({ offset: to }), "data-key": key }, label);
  return element(
    "nav.row.pager",
    { "aria-label": "Pages of hits" },
    link("Previous", "p", previous),
    hits.length > 0 && element("span.faint", `Hits ${count(offset + 1)} to ${count(offset + hits.length)}`),
    link("Next", "n", next),
  );
}

function results(found, dates) {
  return element(
    "div.results",
    element(
      "div.row",
      element("h1", { role: "status" }, found.total ? counted(found.total, "document") : "No document matches"),
      found.anyTerm && element("span.faint", "with any of the terms; put AND between them for all"),
      chosenFilters(),
      sorter(),
    ),
    found.missing &&
      element(
        "p.notice",
        `Not fully searched: ${found.missing}. `,
        element("a", { href: changed({ view: "run" }) }, "See why"),
      ),
    found.recordings && element("p.notice", found.recordings),
    found.total > 0 && dates,
    element("ol.hits", found.hits.map(hitItem)),
    pager(found),
  );
}

/** The hits come first; each facet follows when it has been counted. */
export async function searchView(show, signal) {
  document.title = "Docsieve";
  const found = await ask("search", changed({}), signal);
  // One at a time, so that counting never keeps the next search waiting.
  let counting = Promise.resolve();
  const slot = (facet, kind, draw) => {
    const node = element(kind);
    counting = counting
      .then(() => ask("facet", changed({ facet }), signal))
      .then(draw)
      .catch(problem)
      .then((content) => fill(node, content));
    return node;
  };
  const dates = slot("date", "div.dates", histogram);
  const facets = Object.keys(FACETS).map((name) => slot(name, "div", (buckets) => facetList(name, buckets)));
  show(element("div.search", results(found, dates), element("aside.facets", { "aria-label": "Filters" }, facets)));
  [...document.querySelectorAll("a.title")].find((link) => link.dataset.id === opened)?.focus();
  opened = null;
}
