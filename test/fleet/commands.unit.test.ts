import { expect, test } from 'vitest';
import { advice, bareCommand, command } from '../../lib/base/advice.ts';
import { Failure, problemOf } from '../../lib/base/errors.ts';
import { Commands } from '../../lib/fleet/commands.ts';

const SETUP = { region: 'eu-west-1', store: 'store', prefix: '/team', policy: ['--ssm', '/team'] };
const LAB = new Commands(SETUP, { name: 'lab', context: 'lab' });

test('a hint reads as it was written, lists its commands, and keeps them on its way up', () => {
  const hint = advice`See ${command('kubectl get pods')}. ${advice`Then run: ${bareCommand('aws eks one')}`}`;
  expect(problemOf(Failure.within('outer', new Failure('inner', { hint })))).toEqual({
    message: 'outer: inner',
    hint: 'See `kubectl get pods`. Then run: aws eks one',
    commands: ['kubectl get pods', 'aws eks one'],
  });
});

test.each([
  ['kubectl get poddisruptionbudgets', 'kubectl --context lab -n shop get poddisruptionbudgets'],
  ['kubectl -n web describe podautoscaler a', 'kubectl --context lab -n web describe podautoscaler a'],
  ['kubesweep history', 'AWS_REGION=eu-west-1 kubesweep history --store store'],
  ['kubesweep rbac', 'AWS_REGION=eu-west-1 kubesweep rbac --context lab --ssm /team'],
  ['kubesweep onboard --fleet', 'AWS_REGION=eu-west-1 kubesweep onboard --fleet --ssm /team'],
  ['aws eks one', 'aws eks one'],
])('%j is completed', (text, completed) => {
  expect(LAB.complete(advice`Run ${command(text)} now.`, 'shop')).toEqual({
    hint: `Run \`${completed}\` now.`,
    commands: [completed],
  });
});

test('both of two commands that are joined name the cluster', () => {
  const hint = advice`Run: ${bareCommand('kubectl create a')} && ${bareCommand('kubectl create b')}`;
  expect(LAB.complete(hint).hint).toBe('Run: kubectl --context lab create a && kubectl --context lab create b');
});

test('words that only look like a command are left as they are', () => {
  const hint = 'It said, run: kubectl delete namespace shop';
  expect(LAB.complete({ hint })).toEqual({ hint });
});
