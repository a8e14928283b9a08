// What a finished job gives: its verdict, downloads, and the report or a preview.

import { download, get, link } from "../api.js";
import { action, alertBox, facts, h, table } from "../dom.js";
import { bytes, count, sentence } from "../wording.js";

const MAIN = /^(reduced\..*|[^/]*\.(csv|tsv|npz))$/;
const PREVIEWED_ROWS = 12;
const PREVIEWED_COLUMNS = 20;
const PREVIEWED_BYTES = 5e6;

export async function results(job) {
  const files = (await get(`jobs/${job.id}/files`)).items;
  const alert = alertBox();
  const path = (file) => `jobs/${job.id}/files/${file.name}`;
  const saver = (selector, label, file) => action(selector, label, alert, () => download(path(file)));
  const isKept = (file) => file.name.startsWith("reduced.");
  const main = files.filter(({ name }) => MAIN.test(name)).toSorted((a, b) => isKept(b) - isKept(a));
  const report = files.find(({ name }) => name === "report.html");
  const tools = [
    main.map((file, place) => saver(place ? "button" : "button.primary", `Download ${file.name}`, file)),
    report &&
      action("button", "Open the report", alert, async () =>
        open(await link(path(report)), "_blank", "noopener"),
      ),
    job.ensemble && h("a.button", { href: `#/ensembles/${job.ensemble}` }, "Browse the ensemble"),
    job.ensemble && !report && h("a.button", { href: `#/new/reduce?from=${job.ensemble}` }, "Reduce it"),
  ];
  const listed = files.map((file) =>
    h("li", saver("button.quiet", file.name, file), h("span.hint", bytes(file.size))),
  );
  const archive = action("button", "Download all as tar", alert, () => download(`jobs/${job.id}/archive`));
  const all = h("details", h("summary", `All ${count(files.length)} files`), h("ul.files", listed), archive);
  return [
    h("div.card", !report && overview(job.summary), h("div.tools", tools), alert, all),
    report
      ? h("iframe", { title: "Report", sandbox: "allow-scripts", src: await link(path(report)) })
      : await Promise.all(
          files.filter(({ size }) => size < PREVIEWED_BYTES).map((file) => preview(file.name, path(file))),
        ),
  ];
}

/** The summary's verdict, plain figures and notes. A report shows these itself. */
function overview({ verdict, notes = [], skipped_members: skipped = [], ...rest }) {
  const plain = Object.entries(rest).filter(([, value]) => ["number", "string"].includes(typeof value));
  const remarks = [
    ...notes,
    ...skipped.slice(0, 5).map(({ name, source, reason }) => `Skipped ${name} in ${source}: ${reason}`),
  ];
  return [
    verdict && h("p.lead", verdict),
    facts(plain.map(([name, value]) => [sentence(name), count(value)])),
    remarks.length > 0 &&
      h(
        "ul.notes",
        remarks.map((remark) => h("li", remark)),
      ),
  ];
}

async function preview(name, path) {
  if (name.endsWith(".png"))
    return h("div.card", h("h2", name), h("img", { alt: name, src: await link(path) }));
  if (!name.endsWith(".tsv")) return null;
  const [head, ...rows] = (await get(encodeURI(path)))
    .trimEnd()
    .split("\n", PREVIEWED_ROWS + 2)
    .map((line) => line.split("\t", PREVIEWED_COLUMNS));
  const body = rows.slice(0, PREVIEWED_ROWS).map((row) =>
    h(
      "tr",
      row.map((cell) => h("td", cell)),
    ),
  );
  const more =
    rows.length > PREVIEWED_ROWS &&
    h("p.hint", "This is the start of the table. Download the file for all of it.");
  return h(
    "div.card",
    h("h2", name),
    table(
      head.map((cell) => h("th", cell)),
      h("tbody", body),
    ),
    more,
  );
}
