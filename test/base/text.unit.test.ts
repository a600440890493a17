import { expect, test } from 'vitest';
import { interned } from '../../lib/base/text.ts';

test.each(['web', 'größe 😀', '', '__proto__', '7', '007', '-0', '4294967295'])(
  '%j is the same once interned',
  (text) => {
    expect(interned(text)).toBe(text);
  },
);
