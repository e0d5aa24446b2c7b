import { testHistories } from './run-sweep';

for (let seed = 101; seed <= 150; seed++) testHistories(seed, 2000);
