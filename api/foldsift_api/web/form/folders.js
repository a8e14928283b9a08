// A folder goes up as one tar archive, which the server reads as the command line reads the folder.

const BLOCK = 512;
const encode = (text) => new TextEncoder().encode(text);
const padded = (blob) => [blob, new Uint8Array((BLOCK - (blob.size % BLOCK)) % BLOCK)];

/** The input for `{path, file}` pairs whose paths start with the folder's name. No file is read yet. */
export function packed(name, files) {
  const wanted = files.filter(({ path }) => !/\/\.[^/]*\//.test(path)); // not what is in .git and its like
  const parts = wanted.flatMap(({ path, file }) => {
    const fields = new Blob([field("path", path), field("size", file.size)]);
    return [header("x", fields.size), ...padded(fields), header("0", 0), ...padded(file)];
  });
  const archive = new File([...parts, new Uint8Array(2 * BLOCK)], `${name}.tar`, { lastModified: 0 });
  return { name: archive.name, file: archive };
}

/** The input for one dropped item, which is a file or a folder; otherwise nothing. */
export async function dropped(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  if (entry?.isDirectory) return packed(entry.name, await filesBelow(entry));
  return file ? { name: file.name, file } : [];
}

async function filesBelow(entry) {
  if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await new Promise(entry.file.bind(entry)) }];
  const [reader, entries] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length;)
    entries.push(...batch);
  return (await Promise.all(entries.map(filesBelow))).flat();
}

/** A pax field has no limit on names or sizes. Its length counts its own digits. */
function field(key, value) {
  const rest = ` ${key}=${value}\n`;
  const length = encode(rest).length;
  return length + String(length + String(length).length).length + rest;
}

function header(type, size) {
  const block = new Uint8Array(BLOCK);
  const put = (at, text) => block.set(encode(text), at);
  put(0, "file");
  put(100, "0000644");
  put(124, size.toString(8).padStart(11, "0"));
  put(148, `${" ".repeat(8)}${type}`);
  put(257, "ustar\u000000");
  const checksum = block.reduce((sum, byte) => sum + byte);
  put(148, `${checksum.toString(8).padStart(6, "0")}\0`);
  return block;
}
