import { glob, text } from '../../base/values.ts';

// A pattern that could never match may be a misspelt protection, so each is held to the alphabet of its names.
export const namespacePattern = glob(/^[a-z0-9*?-]+$/, 'one namespace name in lower case');
export const namespaceName = text(/^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/, 'one namespace name in lower case');
export const kindPattern = glob(/^[A-Z*?][A-Za-z0-9*?]*$/, 'a kind such as ReplicaSet, or None');
