import { expect, test } from 'vitest';
import { parseArchived, restorationOf } from '../../lib/collectors/revisions/restoration.ts';
import { configurationSchema } from '../../lib/kube/objects/knative.ts';
import { objectSchema } from '../../lib/kube/objects/meta.ts';
import { configuration, revision, type Fixture } from '../support/fixtures/index.ts';
import { served } from './judge.ts';

/** Restores into a Configuration at `generation`, whose latest ready Revision is `ready`. */
const restoring = (archived: Fixture, ready: Fixture | undefined, generation = 9, name = 'web') =>
  restorationOf(parseArchived(served(archived)), {
    configuration: configurationSchema.parse(served(configuration(name, { metadata: { generation } }))),
    latestReady: ready && objectSchema.parse(served(ready)),
  });
const unnumbered = (name: string) => revision(name, { generation: Number.NaN });

test.each([
  ['above the latest ready one', revision('web-00002'), revision('web-00001'), 3, /\(2\) is above .*web-00001 \(1\)/],
  ['above it as a number', revision('web-00010'), revision('web-00009'), 11, /send it all traffic/],
  ['that a recreated Service has yet to reach', revision('web-00007'), revision('web-00001'), 1, /would adopt it/],
  ['that the latest ready one has too', revision('web-blue'), revision('web-00001'), 1, /is the same as/],
  ['where nothing is ready', revision('web-00001'), undefined, 2, /has no ready Revision/],
  ['that is not known', unnumbered('web-00001'), revision('web-00005'), 5, /it has no valid label/],
  ['beside one that is not known', revision('web-00001'), unnumbered('web-00005'), 5, /web-00005, has no valid/],
])('a generation %s is refused', (_, archived, ready, generation, why) => {
  expect(() => restoring(archived, ready, generation)).toThrow(why);
});

const LONG = 'w'.repeat(60);
const pinned = [{ name: 'app', image: `registry.example/app@sha256:${'a'.repeat(64)}` }];

test.each([
  ['its template named', revision('web-blue'), 'web', true],
  ['its template named after another number', revision('web-00002', { generation: 3 }), 'web', true],
  ['Knative named', revision('web-00002'), 'web', false],
  ['Knative gave a shortened name', revision(`${'w'.repeat(25)}${'0f'.repeat(16)}-00002`), LONG, false],
  ['an older Knative named', revision('web-x7k2p', { metadata: { generateName: 'web-' } }), 'web', false],
  [
    'its template named and pinned',
    revision('web-blue', { spec: { containers: pinned }, status: { containerStatuses: undefined } }),
    'web',
    false,
  ],
])('of a Revision that %s', (_, archived, owner, isWarned) => {
  const { warnings } = restoring(archived, revision('web-00009'), 9, owner);
  expect(warnings.map(({ message }) => message.split(' ').at(-1))).toEqual(isWarned ? ['RevisionNameTaken'] : []);
});
