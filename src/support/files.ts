import * as fs from 'node:fs';
import * as path from 'node:path';
import { codeOf, LakehouseError, messageOf } from './errors';

/** Leaves the file old or new, never half written, even when the process is killed. */
export function writeFileAtomic(file: string, content: string | Uint8Array): void {
  const temporary = path.join(path.dirname(file), `.${path.basename(file)}.${process.pid}.tmp`);
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(temporary, content);
    fs.renameSync(temporary, file);
  } catch (error) {
    if (fs.existsSync(temporary)) fs.rmSync(temporary);
    throw new LakehouseError(`cannot write ${displayPath(file)}: ${messageOf(error)}`);
  }
}

/** Decodes UTF-8, or UTF-16 with a byte-order mark, as editors and PowerShell save them. Drops the mark. */
export function decodeText(bytes: Uint8Array): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder('utf-16le').decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return new TextDecoder('utf-16be').decode(bytes);
  return new TextDecoder('utf-8').decode(bytes);
}

export function readTextIfPresent(file: string): string | undefined {
  try {
    return decodeText(fs.readFileSync(file));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw new LakehouseError(`cannot read ${displayPath(file)}: ${messageOf(error)}`);
  }
}

export function readText(file: string): string {
  const text = readTextIfPresent(file);
  if (text === undefined) throw new LakehouseError(`cannot read ${displayPath(file)}: there is no such file`);
  return text;
}

/** The files below a folder, sorted, as relative paths with forward slashes. Skips hidden entries. */
export function listFiles(folder: string): string[] {
  if (!fs.existsSync(folder)) return [];
  return fs
    .readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !entry.name.startsWith('.'))
    .flatMap((entry) => {
      const full = path.join(folder, entry.name);
      const isFolder = entry.isSymbolicLink()
        ? fs.statSync(full, { throwIfNoEntry: false })?.isDirectory()
        : entry.isDirectory();
      return isFolder ? listFiles(full).map((file) => `${entry.name}/${file}`) : [entry.name];
    })
    .sort();
}

/** The nearest folder, at or above an absolute one, that holds an entry of this name. */
export function nearestFolderWith(name: string, folder: string): string | undefined {
  if (fs.existsSync(path.join(folder, name))) return folder;
  return path.dirname(folder) === folder ? undefined : nearestFolderWith(name, path.dirname(folder));
}

/** A path as a message shows it: relative when it lies below the working directory. */
export function displayPath(file: string): string {
  const relative = path.relative(process.cwd(), file);
  return relative.startsWith('..') || path.isAbsolute(relative) ? file : relative.split(path.sep).join('/') || '.';
}
