import { expect, test } from 'vitest';
import { parsePolicy } from '../../lib/config/config.ts';
import { possibleSettings } from '../../lib/inspect/possible.ts';
import { rbacFor } from '../../lib/inspect/rbac.ts';

/** Each right as `place verb resource`. */
function rightsFor(policy: object, readOnly = false): string[] {
  const config = parsePolicy({ origin: 'policy', text: JSON.stringify(policy) });
  return rbacFor(possibleSettings(config, undefined), { subject: { group: 'kubesweep' }, readOnly }).flatMap(
    ({ metadata, rules = [] }) =>
      rules.flatMap(({ verbs, resources }) =>
        verbs.flatMap((verb) => resources.map((resource) => `${metadata.namespace ?? 'cluster'} ${verb} ${resource}`)),
      ),
  );
}
const overriding = (...settings: object[]) =>
  settings.map((each, at) => ({ match: { tags: { [`t${at}`]: 'y' } }, ...each }));

test('the rights cover what only three overrides together need, though a fourth would undo it', () => {
  const rights = rightsFor({
    namespaces: { include: ['shop'] },
    revisions: { enabled: false, keepRunning: false },
    overrides: overriding(
      { namespaces: { include: ['*'] } },
      { revisions: { enabled: true } },
      { revisions: { keepRunning: true } },
      { revisions: { enabled: false } },
    ),
  });
  expect(rights).toEqual(expect.arrayContaining(['cluster list podautoscalers', 'cluster delete revisions']));
});

test('they hold nothing that no combination needs', () => {
  const rights = rightsFor({
    namespaces: { include: ['shop'] },
    revisions: { enabled: false, keepRunning: false },
    overrides: overriding({ namespaces: { include: ['etl'] } }, { revisions: { enabled: true } }),
  });
  expect(rights.filter((right) => /(list|delete) (revisions|podautoscalers)/.test(right)).toSorted()).toEqual([
    'etl delete revisions',
    'etl list revisions',
    'shop delete revisions',
    'shop list revisions',
  ]);
});
