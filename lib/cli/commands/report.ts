import type { Command } from 'commander';
import { Failure, InputError } from '../../base/errors.ts';
import type { Report } from '../../contract/report.ts';
import { printable } from '../../render/terminal.ts';
import { readLatestReport, readReport, secondOf } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { newCommand, storeOption, withOptions } from '../flags.ts';
import { existingStore } from '../open-store.ts';
import { EXIT } from '../shell.ts';
import type { Shell } from '../shell.ts';
import { printReport, reportOptions } from '../sweeping.ts';
import type { ReportFlags } from '../sweeping.ts';

export function reportCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'report',
      'Show what one run did, from its stored report.',
      'report --store s3://my-bucket',
      'report 20260301T143000Z-0a1b2c3d -o html > run.html',
    ),
    storeOption(),
    reportOptions(),
  )
    .argument('[run-id]', 'as `runs` lists it; by default the latest run')
    .action(async (runId: string | undefined, flags: ReportFlags & { store?: string }) => {
      const store = await existingStore(shell, flags);
      const { report, errors } =
        runId === undefined ? await readLatestReport(store) : { report: await named(store, runId.trim()), errors: [] };
      if (report && flags.output === 'table')
        shell.print(`${printable(`Run ${report.runId}, started at ${report.startedAt}`)}\n\n`);
      if (report) await printReport(shell, report, flags);
      else if (errors.length === 0)
        throw new Failure(`${store.location} holds no report yet`, { hint: 'Check --store. Each run writes one.' });
      // The code is for this command, and not for the run that it shows.
      shell.exitCode = EXIT.ok;
      shell.tell('error', errors);
      if (report && errors.length > 0) shell.say(`This is run ${report.runId}, the latest that can be read.`);
    });
}

async function named(store: Store, runId: string): Promise<Report> {
  if (secondOf(runId) === undefined)
    throw new InputError(
      `"${runId}" is not a run's id, such as 20260301T143000Z-0a1b2c3d; \`kubesweep runs\` lists them`,
    );
  const report = await readReport(store, runId);
  if (report) return report;
  throw new Failure(`${store.location} has no report of run ${runId}`, {
    hint: `\`kubesweep runs\` lists those that it has. A run that died left none, and \`kubesweep history --run ${runId}\` shows what it removed.`,
  });
}
