import { testHistories } from './run-sweep';

for (let seed = 126; seed <= 150; seed++) testHistories(seed, 2000);
