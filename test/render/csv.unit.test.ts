import { expect, it } from 'vitest';
import { renderCsv, toCsv } from '../../lib/render/csv.ts';
import { action, cluster, report } from './reports.ts';

it('has one line for each action, and marks a trial', () => {
  const actions = [
    action('web', { workload: 'Deployment/web', cause: 'Evicted: memory', trial: true }),
    action('n1', { kind: 'Node', namespace: undefined, action: 'removeCondition', conditions: ['A', 'B'] }),
  ];
  expect(renderCsv(report([cluster('prod', { actions })])).split('\n')).toEqual([
    'cluster,namespace,kind,name,action,outcome,trial,cause,reason,message,detail,hint,workload,owner,node,since,policy,rule,conditions,unconfirmed,uid,undo',
    'prod,shop,Pod,web,delete,planned,true,Evicted: memory,Evicted,evicted 3h ago,,,Deployment/web,,,,pods,,,,uid-web,',
    'prod,,Node,n1,removeCondition,planned,,,Evicted,evicted 3h ago,,,,,,,pods,,"A,B",,uid-n1,',
    '',
  ]);
});

it.each([
  ['=1+1', "'=1+1"],
  [' =1+1', "'=1+1"],
  ['@SUM(A1)', "'@SUM(A1)"],
  ['-2+3', "'-2+3"],
  ['a;=1', '"a;=1"'],
  ['say "a, b"', '"say ""a, b"""'],
  ['a\r\n=1\u001b', String.raw`a\r\n=1\u001b`],
  [-2, '-2'],
  [undefined, ''],
])('writes %j as %s', (value, expected) => {
  expect(toCsv(['a', 'b'], [[value, 1]])).toBe(`a,b\n${expected},1\n`);
});
