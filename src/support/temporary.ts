import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';

const folders = new Set<string>();

/** A new folder that is removed when the process exits. */
export function temporaryFolder(purpose: string): string {
  return removedAtExit(fs.mkdtempSync(path.join(os.tmpdir(), `lakehouse-${purpose}-`)));
}

/** The same, with the name that it had last time if that is free. Compilers such as tsx cache their work by a file's path. */
export function recurringFolder(purpose: string): string {
  for (let number = 1; ; number++) {
    const folder = path.join(os.tmpdir(), `lakehouse-${purpose}-${number}`);
    try {
      fs.mkdirSync(folder, { mode: 0o700 });
      return removedAtExit(folder);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
  }
}

function removedAtExit(folder: string): string {
  if (folders.size === 0) process.once('exit', removeTemporaryFolders);
  folders.add(folder);
  return folder;
}

/** For hosts, such as jest, in which the exit event does not reach this module. */
export function removeTemporaryFolders(): void {
  for (const folder of folders) fs.rmSync(folder, { recursive: true, force: true });
  folders.clear();
  process.off('exit', removeTemporaryFolders);
}
