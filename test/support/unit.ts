/** Called by whatever starts a program or a local AWS, so that a file's name stays true. */
export function refuseInUnitTest(): void {
  if (process.env.KUBESWEEP_UNIT_TEST) throw new Error('A unit test starts nothing: take .unit out of its name');
}
