import { describe, expect, it } from 'vitest';
import { normalizePrefix } from '../../lib/config/parameters.ts';
import { parameters, problemsOf } from './read.ts';

describe('the parameters under a prefix', () => {
  it.each([
    ['true', true],
    ['True ', true],
    [' TRUE\r\n', true],
    ['false', false],
    ['False\n', false],
  ])('reads paused %j', (paused, expected) => {
    expect(parameters({ paused }).paused).toBe(expected);
  });

  it.each(['yes', 'no', '1', 'true false'])('refuses paused %j', (paused) => {
    expect(problemsOf(() => parameters({ paused }))).toEqual([
      `/kubesweep/paused: expected true, false or a time such as 2026-03-01T14:30:00Z, but found "${paused}"`,
    ]);
  });

  it.each([
    'cluster/prod',
    'pause',
    'Policy',
    'clusters',
    'policy/prod',
    'clusters/eu-west-1/prod',
    'clusters/eu-west-1/111111111111/prod',
  ])('refuses the stray %s', (name) => {
    expect(problemsOf(() => parameters({ [name]: '{}' }))).toEqual([
      expect.stringMatching(`^/kubesweep/${name}: unknown parameter.*/kubesweep/clusters/<name>`),
    ]);
  });

  it('lists the problems of all parameters at once', () => {
    const values = { policy: 'mod: plan', paused: 'yes', 'cluster/a': '{}', 'clusters/b': '\noverrides: []' };
    expect(problemsOf(() => parameters(values)).map((problem) => problem.split(': ')[0])).toEqual([
      '/kubesweep/policy:1:1',
      '/kubesweep/paused',
      '/kubesweep/cluster/a',
      '/kubesweep/clusters/b:2:1',
    ]);
  });

  it("checks a cluster's bounds against the policy beneath", () => {
    const values = {
      policy: 'revisions: { minNonActiveRevisions: 9 }',
      'clusters/a': 'revisions: { maxNonActiveRevisions: 8 }',
    };
    expect(problemsOf(() => parameters(values))).toEqual([
      expect.stringMatching(/^\/kubesweep\/clusters\/a:1:1: .*\(9\) is above/),
    ]);
  });

  it('only plans, and says why, while there is no policy', () => {
    expect(parameters({ 'clusters/a': 'mode: apply' }).planOnly).toContain('/kubesweep/policy does not exist');
    expect(parameters({ policy: '{}' }).planOnly).toBeUndefined();
  });
});

describe('a prefix', () => {
  it.each(['/ops/sweep', '/ops/sweep/', 'ops/sweep', ' /ops//sweep/ '])('is read from %j', (typed) => {
    expect(normalizePrefix(typed)).toBe('/ops/sweep');
  });

  it.each(['/', '', '/my prefix', 'ssm:/kubesweep'])('is not %j', (typed) => {
    expect(() => normalizePrefix(typed)).toThrow('is not a Parameter Store prefix');
  });
});
