import { useRef, useState } from "preact/hooks";
import { type Enrollment, hasSessions } from "../../api/http";
import type { Workspace } from "../../state/workspace";
import { Empty, Loading } from "../../ui/feedback";
import { Icon } from "../../ui/icons";
import { ProblemAlert, ReadAgain } from "../problem";
import { AddMachine } from "./add-machine";
import { MachineDetail } from "./detail";
import { EnrollSteps } from "./enroll-steps";
import { MachineList } from "./list";
import { PendingChanges } from "./pending";

/** The Machines, and beside them the sessions of the chosen one. */
export function MachinesPage({ workspace }: { workspace: Workspace }) {
  const [adding, setAdding] = useState(false);
  const [enrollment, setEnrollment] = useState<Enrollment | undefined>(undefined);
  const machines = workspace.machines.value.value;
  const problem = workspace.machines.problem.value;

  // Until the user chooses, the first Machine found online is shown, and stays so while others come and go.
  const shownId = useRef<string | undefined>(undefined);
  const wantedId = workspace.place.value.machineId ?? shownId.current;
  const shown = machines?.find(({ id }) => id === wantedId) ?? machines?.find(hasSessions) ?? machines?.[0];
  shownId.current = shown?.id;

  async function showSteps(issued: Enrollment) {
    // The steps follow the Machine's state, which must not date from before this token.
    await workspace.machines.refresh();
    workspace.showMachines(issued.id);
    setAdding(false);
    setEnrollment(issued);
  }

  const addButton = (style: string) =>
    workspace.may("administer") && (
      <button type="button" class={`button ${style}`} onClick={() => setAdding(true)}>
        <Icon name="plus" />
        Add Machine
      </button>
    );

  return (
    <div class="machines-page">
      {machines && shown && (
        <aside>
          <header>
            <h2>Machines</h2>
            {addButton("small")}
          </header>
          <MachineList workspace={workspace} machines={machines} shown={shown} />
          <footer>OwlMux {workspace.deployment.version}</footer>
        </aside>
      )}
      <div class="page-column">
        <div class="stack">
          <ProblemAlert workspace={workspace} problem={problem}>
            <ReadAgain source={workspace.machines}>Retry</ReadAgain>
          </ProblemAlert>
          <PendingChanges workspace={workspace} />
          {!machines && !problem && <Loading>Loading Machines…</Loading>}
          {machines?.length === 0 && (
            <Empty icon="machine" title="No Machines yet">
              <p>
                {workspace.may("administer")
                  ? "A Machine is one account on a host that runs tmux and sshd. It dials out, so it needs no open port."
                  : "Your key reaches none. An admin can give it some."}
              </p>
              {addButton("primary")}
            </Empty>
          )}
          {shown && <MachineDetail key={shown.id} workspace={workspace} machine={shown} onEnrollment={showSteps} />}
        </div>
      </div>
      {adding && <AddMachine workspace={workspace} onAdded={showSteps} onClose={() => setAdding(false)} />}
      {enrollment && (
        <EnrollSteps workspace={workspace} enrollment={enrollment} onClose={() => setEnrollment(undefined)} />
      )}
    </div>
  );
}
