import { testHistories } from './run-sweep';

for (let seed = 101; seed <= 125; seed++) testHistories(seed, 2000);
