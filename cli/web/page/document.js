import { current, toDocument, toHits } from "./address.js";
import { ask } from "./api.js";
import { element, section } from "./dom.js";
import { baseName, capitalised, count, place, size, typeName, visible } from "./format.js";
import { pageImages } from "./pages.js";
import { textReader } from "./text.js";

const SHORT_ID = 12;
const KEY_PREFIX = "tika_metadata_";
const MAIL_HEADERS = { From: "message_from", To: "message_to", Cc: "message_cc", Bcc: "message_bcc" };

function facts(rows) {
  const given = rows.filter(([, value]) => value);
  return element(
    "dl",
    given.map(([name, value]) => [element("dt", name), element("dd", visible(String(value)))]),
  );
}

const dateOf = (item) =>
  item.creationDate !== null && `${new Date(item.creationDate).toISOString().replace("T", " ").slice(0, -8)} UTC`;

function mailHeaders(item) {
  const rows = Object.entries(MAIL_HEADERS).map(([name, key]) => [name, item.metadata[KEY_PREFIX + key]]);
  return rows.some(([, value]) => value) && element("div.headers", facts([...rows, ["Date", dateOf(item)]]));
}

const documentLink = (id, label) => element("a", { href: toDocument(id), dir: "auto" }, visible(label) || "Untitled");

function listSection(heading, items, ...after) {
  return (
    items.length > 0 &&
    section(
      heading,
      element(
        "ul.links",
        items.map((item) => element("li", item)),
      ),
      after,
    )
  );
}

function contents(item, children, query) {
  const items = children.hits.map((hit) => [
    documentLink(hit.id, hit.title),
    " ",
    element("span.tag", typeName(hit.contentType)),
  ]);
  const all = children.next && element("a", { href: `?${query}` }, `All ${count(children.total)}`);
  return listSection(mailHeaders(item) ? "Attachments" : "Contents", items, all);
}

function copies(item, command) {
  const items = item.copies.map((copy) =>
    copy.id === item.id ? element("span.place", place(copy)) : documentLink(copy.id, place(copy)),
  );
  return listSection("Other copies", items, command && element("p.faint", "All of them: ", element("code", command)));
}

function details(item) {
  const metadata = Object.entries(item.metadata).map(([key, value]) => [key.replace(KEY_PREFIX, ""), value]);
  return section(
    "Details",
    facts([
      ["Type", typeName(item.contentType)],
      ["Size", item.contentLength >= 0 && size(item.contentLength)],
      ["Date", dateOf(item)],
      ["Author", item.metadata[`${KEY_PREFIX}dc_creator`]],
      ["Language", capitalised(item.language)],
      ["Text", item.ocrParser && "by OCR, which can be wrong"],
      ["Id", item.id.slice(0, SHORT_ID)],
    ]),
    element(
      "details.metadata",
      element("summary", "All metadata"),
      facts([["id", item.id], ["digest", item.ds.digest], ...metadata]),
    ),
  );
}

function heading(item) {
  const { state, reason, location } = item.ds;
  return [
    element(
      "div.row",
      element("a.button", { href: toHits(), "data-key": "Escape" }, "← Hits"),
      element("h1", { dir: "auto" }, visible(item.title) || "Untitled"),
      element("a.button.primary.end", { href: `api/original?id=${item.id}`, "data-key": "d" }, "Download"),
    ),
    element("p.place", place({ path: item.path, location })),
    state !== "read" && element("p.notice", capitalised(state), reason && `: ${visible(reason)}`),
  ];
}

export async function documentView(show, signal) {
  const id = new URLSearchParams({ id: current().get("id") });
  const { document: item, pageImages: pageCount, allCopies } = await ask("document", `?${id}`, signal);
  const childQuery = new URLSearchParams({ q: `parent:${item.id}`, sort: "title", all: 1 });
  const pages = pageCount > 0 && pageImages(item.id, pageCount, signal);
  const [children, text] = await Promise.all([ask("search", `?${childQuery}`, signal), textReader(pages, signal)]);
  const parents = item.parents.map((parent) => documentLink(parent.id, parent.title || baseName(parent.path)));
  // The browser's history keeps this, and may send it to its maker's servers.
  document.title = `${item.id.slice(0, SHORT_ID)} – Docsieve`;
  show(
    element(
      "article.document",
      heading(item),
      element(
        "div.panes",
        element("div.card", mailHeaders(item), text.node),
        pages && pages.node,
        element(
          "aside",
          listSection("Inside", parents),
          contents(item, children, childQuery),
          copies(item, allCopies),
          details(item),
        ),
      ),
    ),
  );
  text.start();
}
