import { isName, SqlSyntaxError, type Token } from '../tokens';
import type { Query } from './tree';

/** The words that are names only in quotes. */
const RESERVED = new Set(
  (
    'ALTER AND AS BETWEEN CASE CAST CONSTRAINT CREATE CROSS CUBE DEALLOCATE DELETE DESCRIBE DISTINCT DROP ELSE END ' +
    'ESCAPE EXCEPT EXISTS EXTRACT FALSE FOR FROM FULL GROUP GROUPING HAVING IN INNER INSERT INTERSECT INTO IS JOIN ' +
    'LEFT LIKE NATURAL NOT NULL ON OR ORDER OUTER PREPARE RECURSIVE RIGHT ROLLUP SELECT TABLE THEN TRUE UNION UNNEST ' +
    'USING VALUES WHEN WHERE WITH'
  ).split(' '),
);

export function isReserved(word: string): boolean {
  return RESERVED.has(word.toUpperCase());
}

/** A place in the tokens of one statement. Keywords and symbols are given in capitals, several with spaces between. */
export class Reader {
  at = 0;
  /** Syntax that was understood, though Athena refuses it. */
  readonly foreign = new Set<string>();

  /** Queries and expressions hold each other, so the reader of one is handed to the other. */
  constructor(
    readonly tokens: readonly Token[],
    readonly readQuery: (reader: Reader) => Query,
  ) {}

  peek(ahead = 0): Token | undefined {
    return this.tokens[this.at + ahead];
  }

  /** The keyword or symbol so far ahead, or nothing for any other token. */
  word(ahead = 0): string {
    const token = this.peek(ahead);
    return token?.kind === 'word' || token?.kind === 'symbol' ? token.text.toUpperCase() : '';
  }

  /** The first of these that comes next. */
  sees(...choices: string[]): string | undefined {
    const next = this.word();
    if (next === '') return undefined;
    return choices.find(
      (choice) => choice.startsWith(next) && choice.split(' ').every((word, ahead) => this.word(ahead) === word),
    );
  }

  take(...choices: string[]): string | undefined {
    const found = this.sees(...choices);
    if (found) this.at += found.split(' ').length;
    return found;
  }

  expect(...choices: string[]): string {
    return this.take(...choices) ?? this.fail();
  }

  seesName(ahead = 0): boolean {
    const token = this.peek(ahead);
    return isName(token) && !token?.text.startsWith('`') && !RESERVED.has(this.word(ahead));
  }

  name(): string {
    return this.seesName() ? this.tokens[this.at++].value : this.fail();
  }

  value(kind: Token['kind']): string {
    return this.peek()?.kind === kind ? this.tokens[this.at++].value : this.fail();
  }

  list<Item>(read: (reader: Reader) => Item): Item[] {
    const items = [read(this)];
    while (this.take(',')) items.push(read(this));
    return items;
  }

  bracketed<Inside>(read: (reader: Reader) => Inside): Inside {
    this.expect('(');
    const inside = read(this);
    this.expect(')');
    return inside;
  }

  names(): string[] {
    return this.bracketed(() => this.list(() => this.name()));
  }

  /** Whether a query starts here, inside any number of brackets. In `((SELECT 1) + 2)` none does. */
  seesBracketedQuery(from = 0): boolean {
    if (this.word(from) !== '(') return false;
    if (['SELECT', 'WITH', 'VALUES', 'TABLE'].includes(this.word(from + 1))) return true;
    if (!this.seesBracketedQuery(from + 1)) return false;
    let after = from + 2;
    for (let depth = 1; depth > 0 && this.peek(after); after++) {
      if (this.word(after) === '(') depth++;
      if (this.word(after) === ')') depth--;
    }
    return [')', 'UNION', 'INTERSECT', 'EXCEPT', 'ORDER', 'LIMIT'].includes(this.word(after));
  }

  fail(): never {
    const token = this.peek();
    const reason = token ? `${token.text} was not expected` : 'the statement ends too soon';
    throw new SqlSyntaxError(reason, token ?? this.tokens[this.tokens.length - 1]);
  }
}
