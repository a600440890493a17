import { expect, it } from 'vitest';
import { renderHistory } from '../../lib/render/history.ts';
import { action, PIPE } from './reports.ts';

const removal = (name: string, rest = {}) => ({
  ...action(name, { cause: 'Evicted: memory', message: 'evicted 3h ago: the node was low on resource: memory' }),
  time: '2026-03-01T14:30:05.123Z',
  cluster: { name: 'prod' },
  policyDigest: '0123456789abcdef',
  outcome: 'applied',
  ...rest,
});
const at80 = (removals) => renderHistory(removals, { width: 80, color: false }).trimEnd().split('\n');

it('takes one line for each removal at 80 columns', () => {
  expect(at80([removal('checkout-7d9f8b6c5d-x2k4q'), removal('web-1')])).toEqual([
    'TIME (UTC)        NAMESPACE  OBJECT                         WHY',
    '2026-03-01 14:30  shop       pod/checkout-7d9f8b6c5d-x2k4q  Evicted: memory',
    '2026-03-01 14:30  shop       pod/web-1                      Evicted: memory',
    'note: All were applied in prod. Shortened to fit: -o json gives each message.',
  ]);
});

it('keeps the cluster and the outcome where those differ', () => {
  expect(at80([removal('web-1'), removal('web-2', { cluster: { name: 'dev' }, outcome: 'unknown' })])[2]).toBe(
    '2026-03-01 14:30  dev      shop       pod/web-2  unknown  Evicted: memory',
  );
});

it('is whole in a pipe', () => {
  expect(renderHistory([removal('web-1')], PIPE)).toMatch(/14:30:05Z +prod .* 0123456789abcdef +Evicted: .*memory\n$/);
});
