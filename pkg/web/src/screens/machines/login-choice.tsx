import { useState } from "preact/hooks";
import type { Machine } from "../../api/http";
import type { Credential, Login } from "../../api/manage";
import { useCredentials } from "../../state/credentials";
import type { Workspace } from "../../state/workspace";
import { Check, Select } from "../../ui/inputs";
import type { FormField } from "../../ui/use-action";

interface Props {
  workspace: Workspace;
  /** Absent for one that is being added. */
  machine?: Machine;
  onProxyOnly?(on: boolean): void;
}

/** Which credential a Machine enrolls with, if any. Read it with `loginIn`. */
export function LoginChoice({ workspace, machine, onProxyOnly }: Props) {
  const credentials = useCredentials(workspace).value.value ?? [];
  const [proxyOnly, setProxyOnly] = useState(!!machine?.proxy_only);
  const others = credentials.filter((other) =>
    machine?.credential ? other.name !== machine.credential : !other.default,
  );
  const unchanged = machine?.credential || "The default";
  return (
    <>
      {!proxyOnly && others.length > 0 && (
        <Select label="SSH credential" name="credential" options={[["", unchanged], ...others.map(credentialOption)]} />
      )}
      <Check
        name="proxy_only"
        label="Proxy-only"
        hint="OwlMux gets no login, so no tabs. People connect with ssh and their own keys, and the server sees only ciphertext."
        initial={!!machine?.proxy_only}
        onChange={(on) => {
          setProxyOnly(on);
          onProxyOnly?.(on);
        }}
      />
    </>
  );
}

export function credentialOption({ id, name, default: isDefault }: Credential): [string, string] {
  return [id, isDefault ? `${name} (default)` : name];
}

/** Holds only what differs from `machine`. */
export function loginIn(field: FormField, machine?: Machine): Login {
  const proxyOnly = !!field("proxy_only");
  return {
    user: field("user") || undefined,
    credential: field("credential") || undefined,
    proxy_only: proxyOnly === !!machine?.proxy_only ? undefined : proxyOnly,
  };
}
