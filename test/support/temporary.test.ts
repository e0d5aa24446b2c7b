import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { recurringFolder, removeTemporaryFolders } from '../../src/support/temporary';

afterAll(removeTemporaryFolders);

test('a recurring folder is never one that is in use, and gets its name again once that is free', () => {
  const purpose = randomUUID();
  const first = recurringFolder(purpose);
  fs.writeFileSync(path.join(first, 'file'), '');
  expect(recurringFolder(purpose)).not.toBe(first);
  removeTemporaryFolders();
  expect([recurringFolder(purpose), fs.readdirSync(first)]).toEqual([first, []]);
});
