/** A failure that is told to the user in one message, with a button for the next step. */

export interface Remedy {
  title: string;
  command: string;
  arguments?: unknown[];
}

export const CHECK_AGAIN: Remedy = { title: "Check Again", command: "tilewright.checkAgain" };
export const CHOOSE_CASE: Remedy = { title: "Choose a Case", command: "tilewright.chooseCase" };

export function openSetting(name: string): Remedy {
  const command = "workbench.action.openSettings";
  return { title: "Open Settings", command, arguments: [`tilewright.${name}`] };
}

export class Problem extends Error {
  constructor(
    message: string,
    readonly remedy?: Remedy,
  ) {
    super(message);
  }
}
