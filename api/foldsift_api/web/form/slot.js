// A field for one of a job's inputs: dropped or chosen files, pasted text, or something already on the server.

import { fill, h } from "../dom.js";
import { bytes, count, time } from "../wording.js";
import { field } from "./field.js";
import { dropped, packed } from "./folders.js";

const LISTED = 6;

/**
 * `sources()` gives `{name, file}` for each file to upload, and `{name, id}` for each stored input.
 * A job's `main` input gets the most room, and sequences can be pasted into it.
 */
export function slot({ name, description, required, many }, { main, stored = [], chosen = [], text = "" }) {
  const picker = h("input.unseen", { type: "file", multiple: many });
  const folder = h("input", { type: "file", webkitdirectory: true, hidden: true });
  picker.onchange = folder.onchange = picked;
  const prompt = many ? "Drop files or a folder, or " : "Drop a file, or ";
  const zone = h("label.drop", picker, prompt, h("u", "browse"));
  const list = h("ul.chosen");
  const pasted = main && /FASTA/.test(description) && pasteBox(name, text);
  const earlier = stored.length > 0 && storedChoice(stored, (source) => add([source]));
  const chooseFolder = h("button", { type: "button", onclick: () => folder.click() }, "Choose a folder");
  const content = [zone, list, pasted, h("div.tools", many && [folder, chooseFolder], earlier)];
  const made = field(name, description, picker, { content, optional: !required && !main });
  const sources = () => [...chosen, ...(pasted?.value?.trim() ? [pastedFile(name, pasted.value)] : [])];

  function picked({ target: input }) {
    const files = [...input.files].map((file) => ({ name: file.name, path: file.webkitRelativePath, file }));
    add(files[0]?.path ? [packed(files[0].path.split("/")[0], files)] : files);
    input.value = "";
  }

  function add(more) {
    // Browsers list files in any order, and the order numbers the members.
    more.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    const names = new Set(more.map((source) => source.id ?? stamp(source)));
    show(many ? [...chosen.filter((source) => !names.has(source.id ?? stamp(source))), ...more] : more);
  }

  function show(now) {
    chosen = now;
    made.fault("");
    const rest = chosen.slice(LISTED);
    const shown = chosen.slice(0, LISTED).map((source) => entry(source.name, [source]));
    fill(list, shown, rest.length > 0 && entry(`${count(rest.length)} more`, rest));
  }

  function entry(title, group) {
    const size = group.reduce((sum, source) => sum + (source.file?.size ?? 0), 0);
    const onclick = () => {
      const gone = new Set(group);
      show(chosen.filter((source) => !gone.has(source)));
      picker.focus();
    };
    const remove = h("button.quiet", { type: "button", ariaLabel: `Remove ${title}`, onclick }, "Remove");
    return h("li", h("span", title), h("span.hint", group[0].file ? bytes(size) : "on the server"), remove);
  }

  function check() {
    if (required && !sources().length) return pasted ? "Add a file, or paste the text." : "Add a file.";
    return !many && sources().length > 1 ? "Give only one file or text here." : "";
  }

  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = async (event) => {
    zone.classList.remove("over");
    add((await Promise.all([...event.dataTransfer.items].map(dropped))).flat());
  };
  show(chosen);
  return { ...made, sources, check };
}

const stamp = ({ name, file }) => `${name} ${file.size} ${file.lastModified}`;
const pastedFile = (name, text) => ({ name: `${name}.fasta`, file: new File([text], name) });

const pasteBox = (name, value) =>
  h("textarea", {
    value,
    rows: 3,
    spellcheck: false,
    ariaLabel: `Paste ${name}`,
    placeholder: "Or paste it here",
  });

function storedChoice(stored, choose) {
  const options = stored.map(({ name, created }) => h("option", `${name}, ${time(created)}`));
  const select = h("select", { ariaLabel: "On the server" }, options);
  const onclick = () => choose(stored[select.selectedIndex]);
  return [select, h("button", { type: "button", onclick }, "Add from the server")];
}
