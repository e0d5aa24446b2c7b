import { testOnEngines } from './sweep';

testOnEngines(1, 10, [
  'a batch is filled',
  'a writer commits between the proof and the close',
  'a deploy is killed',
  'a tag',
  'a rollback',
  'a roll forward',
  'no rollback: snapshot-before-fill',
]);
