import type { Machine } from "../../api/http";
import type { Workspace } from "../../state/workspace";
import { Icon } from "../../ui/icons";
import { useNarrowing } from "../../ui/use-narrowing";
import { useReveal } from "../../ui/use-reveal";
import { PresenceLabel, presenceOf } from "./presence";

export function MachineList({
  workspace,
  machines,
  shown,
}: {
  workspace: Workspace;
  machines: Machine[];
  shown: Machine;
}) {
  const text = (machine: Machine) => `${machine.name} ${presenceOf(workspace, machine)}`;
  const listed = useNarrowing(machines, "Machines", text, (machine) => machine === shown);
  return (
    <>
      {listed.filter}
      <div class="machine-list">
        <ul>
          {listed.shown.map((machine) => (
            <MachineRow key={machine.id} workspace={workspace} machine={machine} shown={machine === shown} />
          ))}
        </ul>
        {listed.rest}
      </div>
    </>
  );
}

function MachineRow({ workspace, machine, shown }: { workspace: Workspace; machine: Machine; shown: boolean }) {
  const ref = useReveal<HTMLLIElement>(shown);
  const presence = presenceOf(workspace, machine);
  const presenceId = `presence-${machine.id}`;
  return (
    <li ref={ref} class={shown ? "row shown" : "row"}>
      <Icon name="machine" />
      <button
        type="button"
        data-machine={machine.name}
        data-presence={presence}
        aria-describedby={presenceId}
        aria-current={shown ? "true" : undefined}
        onClick={() => workspace.showMachines(machine.id)}
      >
        <span class="name">{machine.name}</span>
      </button>
      <PresenceLabel id={presenceId} presence={presence} />
    </li>
  );
}
