import { describe, expect, it } from 'vitest';
import { plain, policy, settingsOf } from './read.ts';

const CLEAN = 'mode: apply\nnamespaces:\n  exclude: ["2024"]\nlimits:\n  maxChanges: 10\n';
const JSON_FORM = { mode: 'apply', namespaces: { exclude: ['2024'] }, limits: { maxChanges: 10 } };

describe('a policy as people type it', () => {
  it('means what it says in its clean form', () => {
    expect(settingsOf(CLEAN)).toMatchObject(JSON_FORM);
  });

  it.each([
    ['a byte-order mark', `\uFEFF${CLEAN}`],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['a comment and lone CRs', `# ours\n${CLEAN}`.replaceAll('\n', '\r')],
    ['--- and comments', `# ours\n---\n${CLEAN.replace('\n', ' # at last\n')}# the end\n`],
    ['a closing ---', `${CLEAN}---\n# nothing more\n`],
    ['empty sections', `${CLEAN}pods:\nrevisions:\n  lastPinned:\nclusters:\n  tags:\n  exclude:\noverrides:\n`],
    ['mode: Apply', CLEAN.replace('apply', 'Apply')],
    ['a quoted number', CLEAN.replace('10', '"10"')],
    ['a number with a leading zero', CLEAN.replace('10', '010')],
    ['a number with a point', CLEAN.replace('10', '10.0')],
    ['a number with an exponent', CLEAN.replace('10', '1.0E+01')],
    ['a namespace as a bare number', CLEAN.replace('"2024"', '2024')],
    ['True and Disabled', `${CLEAN}  abortAbove: Disabled\npods: { enabled: True }`],
    ['an anchor and a merge key', `${CLEAN}pods: &on { enabled: true }\nnodes: { <<: *on }`],
    ['JSON', JSON.stringify(JSON_FORM)],
    ['JSON with tabs and a byte-order mark', `\uFEFF${JSON.stringify(JSON_FORM, undefined, '\t')}`],
  ])('is the same with %s', (_, text) => {
    expect(settingsOf(text)).toEqual(settingsOf(CLEAN));
  });

  it('keeps as typed the text that YAML would take for a number or a flag', () => {
    const text =
      'clusters: { accounts: [012345678901] }\nnamespaces: { exclude: [1e3, 007, no], labels: { v: 1.10, on: true } }';
    expect(policy(text).fleet.accounts).toEqual(['012345678901']);
    expect(settingsOf(text).namespaces).toMatchObject({
      exclude: ['1e3', '007', 'no'],
      labels: { v: '1.10', on: 'true' },
    });
  });

  it.each([
    ['90s', 90_000],
    ['1h30m', 5_400_000],
    ['1.5h', 5_400_000],
    ['250ms', 250],
    ['7d', 604_800_000],
    ['1w', 604_800_000],
    ['0', 0],
  ])('reads the duration %s', (typed, ms) => {
    expect(settingsOf(`pods: { dead: { after: ${typed} } }`).pods.dead.after).toMatchObject({ ms });
  });

  it.each(['{}', '# nothing yet\n', '---\n'])('has the defaults for %j', (text) => {
    expect(policy(text).fleet).toEqual({
      regions: [],
      accounts: [],
      excludeAccounts: [],
      organizationalUnits: [],
      accountRegions: {},
      roleName: 'kubesweep',
      include: ['*'],
      exclude: [],
      tags: {},
    });
    const common = { enabled: true, namespaces: ['*'], finalizers: [] };
    expect(plain(settingsOf(text))).toEqual({
      namespaces: { include: ['*'], exclude: [], labels: {} },
      limits: {
        maxChanges: 5000,
        abortAbove: 'disabled',
        concurrency: 16,
        changesPerSecond: 'disabled',
        requestTimeout: '30s',
        clusterTimeout: '10m',
      },
      pods: {
        ...common,
        dead: {
          after: '1h',
          reasons: expect.arrayContaining(
            '*Evicted* OutOf* NodeAffinity NodeLost Preempting Terminated Shutdown NodeShutdown UnexpectedAdmissionError'.split(
              ' ',
            ),
          ),
          disrupted: true,
          ownerKinds: ['ReplicaSet'],
          rules: [],
        },
        stuck: { after: '5m', ownerKinds: ['ReplicaSet', 'DaemonSet', 'None'], outageAbove: 50 },
        failing: { after: 'disabled', reasons: expect.arrayContaining(['CrashLoopBackOff']), ownerKinds: ['None'] },
      },
      revisions: {
        ...common,
        strategy: 'auto',
        knativeNamespace: 'knative-serving',
        keepRunning: true,
        lastPinned: {},
      },
      nodes: { ...common, conditions: [{ type: 'OutOfDisk', versions: '>=1.13.0 <=1.13.3' }] },
      jobs: {
        ...common,
        completeAfter: 'disabled',
        failedAfter: 'disabled',
        ownerKinds: ['None'],
        deleteManaged: false,
      },
      replicaSets: { ...common, after: 'disabled', keep: 3 },
      helm: { ...common, after: 'disabled', keep: 10 },
      pipelines: { ...common, succeededAfter: 'disabled', failedAfter: 'disabled', keep: 5 },
      expiry: { ...common, resources: [], marks: ['kubesweep'], grace: '1h' },
      rules: [],
      deleteVolumes: false,
      unchecked: [],
      via: 'direct',
      freeze: [],
      alerts: { blockedFor: '6h', remindAfter: '1d' },
      events: { enabled: false, notice: 'disabled' },
      archive: { redact: true, secrets: false },
    });
  });
});
