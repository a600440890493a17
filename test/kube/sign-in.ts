import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import * as z from 'zod';
import { loadContexts } from '../../lib/kube/kubeconfig.ts';
import {
  createAuthority,
  listen,
  readAll,
  safeEnvironment,
  start,
  startFaultProxy,
  tempDir,
} from '../support/index.ts';
import type { ControlPlane } from '../support/index.ts';
import { clientOf, stopping } from './clients.ts';

// For tests that give one kubeconfig to kubesweep and to kubectl.

const API_VERSION = 'client.authentication.k8s.io/v1';
export const WHO_AM_I = '/apis/authentication.k8s.io/v1/selfsubjectreviews';

export function fileWith(content: string | Buffer): string {
  const file = join(tempDir('kubeconfig'), 'file');
  writeFileSync(file, content, { mode: 0o700 });
  return file;
}

/** A plugin that runs `script`, notes what it was told, and gives `status`. */
export function plugin(status: object, fields: object = {}, script = '') {
  const output = fileWith(JSON.stringify({ apiVersion: API_VERSION, kind: 'ExecCredential', status }));
  const log = fileWith('');
  const command = fileWith(`#!/bin/sh\n${script}\nprintf '%s\\n' "$KUBERNETES_EXEC_INFO" >> ${log}\ncat ${output}`);
  return {
    exec: { apiVersion: API_VERSION, command, interactiveMode: 'IfAvailable', ...fields },
    calls: () =>
      readFileSync(log, 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
  };
}

export async function clientFor(kubeconfig?: string) {
  const [context] = await loadContexts({ kubeconfig, names: [] });
  return clientOf(context!.endpoint);
}

export async function whoKubesweepIs(kubeconfig?: string) {
  const client = await clientFor(kubeconfig);
  const { body } = await client.request({ method: 'POST', path: WHO_AM_I, body: {} as never, expect: z.any() });
  return body.status.userInfo;
}

export async function whoKubectlIs(plane: ControlPlane, kubeconfig: string, variables = {}) {
  const env = await safeEnvironment({ KUBECONFIG: kubeconfig, ...variables });
  const { stdout, stderr } = await start(plane.programs.kubectl, ['auth', 'whoami', '-o', 'json'], { env }).done;
  return stdout ? JSON.parse(stdout).status.userInfo : stderr;
}

const jwt = (exp: number) => `e30.${Buffer.from(JSON.stringify({ exp })).toString('base64url')}.c2ln`;

/**
 * An OIDC issuer, and a kubeconfig whose ID token has expired. The issuer's new one signs in as bob, and the refresh token
 * `first` is replaced by `second`. `meanwhile` runs while the issuer is being asked.
 */
export async function expiredOidcUser(plane: ControlPlane, meanwhile = () => {}) {
  const fresh = jwt(Math.floor(Date.now() / 1000) + 3600);
  const authority = await createAuthority('issuer');
  const forms: string[] = [];
  const issuer = createServer(await authority.issueServer(), (request, response) => {
    void readAll(request).then((form) => {
      response.setHeader('content-type', 'application/json');
      if (request.method !== 'POST')
        return response.end(JSON.stringify({ issuer: url, token_endpoint: `${url}/token` }));
      forms.push(`${request.headers.authorization} ${form.toString()}`);
      meanwhile();
      return response.end(
        JSON.stringify({ access_token: 'unused', token_type: 'Bearer', id_token: fresh, refresh_token: 'second' }),
      );
    });
  });
  const url = `https://127.0.0.1:${stopping(await listen(issuer)).port}`;
  const server = stopping(await startFaultProxy(plane));
  server.hook = ({ headers }) => ({
    headers: { authorization: `Bearer ${headers.authorization === `Bearer ${fresh}` ? plane.tokens.bob : 'bad'}` },
  });
  const config = {
    'idp-issuer-url': url,
    'idp-certificate-authority-data': btoa(authority.cert),
    'client-id': 'id',
    'client-secret': 'secret',
    'id-token': jwt(1),
    'refresh-token': 'first',
  };
  const kubeconfig = plane.kubeconfig({ server, user: { 'auth-provider': { name: 'oidc', config } } });
  return { kubeconfig, forms, authority, expired: jwt(1), fresh };
}
