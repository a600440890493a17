/** Stands for our own account's id where `clusters.accounts` is empty: such a fleet never has to ask STS for it. */
export const OWN_ACCOUNT = 'own';

export function accountLabel(id: string): string {
  return id === OWN_ACCOUNT ? 'our own account' : `account ${id}`;
}
