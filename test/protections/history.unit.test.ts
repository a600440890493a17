import { expect, test } from 'vitest';
import { judge } from '../plan/verdicts.ts';
import * as make from '../support/fixtures/index.ts';
import { build } from '../support/fixtures/object.ts';

test('a ConfigMap stays while a StatefulSet or DaemonSet could roll back to it', async () => {
  const old = { labels: { hashed: 'yes' }, created: '40d' } as const;
  const template = { spec: { volumes: [{ name: 'settings', configMap: { name: 'before' } }] } };
  const objects = [
    make.configMap('before', {}, old),
    make.configMap('forgotten', {}, old),
    build('ControllerRevision', 'db-1', {}, { data: { spec: { template } } }),
    build('ControllerRevision', 'of-an-add-on', {}, { data: 'anything' }),
  ];
  const rules = [{ name: 'hashed', resource: 'configmaps', labels: old.labels, after: '30d' }];

  expect((await judge(objects, { rules })).verdicts).toEqual({ before: 'keep InUse', forgotten: 'delete RuleMatched' });
});
