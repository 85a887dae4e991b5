# Health checks for Argo CD, none of which needs useOpenLibs. Use this file as a patch, as
# docs/guides/argocd.md shows: kubectl apply would remove the settings that an earlier apply made.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
data:
  # Without this check a SecretSet's wave passes at once. Degraded fails a sync, so it is kept for
  # a fault in the spec, which no wait can mend.
  resource.customizations.health.certlatch.io_SecretSet: |
    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, stalled = conditions.Ready, conditions.Stalled

    if ready == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for certlatch to read this generation"}
    end
    if stalled ~= nil and stalled.status == "True" then
      return {status = "Degraded", message = stalled.reason .. ": " .. stalled.message}
    end
    -- Released is left out: it waits for the database, which is in a later wave.
    if ready.status == "True" then
      return {status = "Healthy", message = ready.message}
    end
    return {status = "Progressing", message = ready.reason .. ": " .. ready.message}

  # Percona's operators report the gate's refusal as an error. Argo CD's own checks call that Degraded,
  # which spends a sync's retries on a database that is only waiting.
  resource.customizations.health.psmdb.percona.com_PerconaServerMongoDB: &percona |
    local alphabet = {
      "\n", " ", "!", '"', "#", "$", "%", "&", "'", "(", ")", "*", "+", ",", "-", ".",
      "/", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", ":", ";", "<", "=", ">",
      "?", "@", "A", "B", "C", "D", "E", "F", "G", "H", "I", "J", "K", "L", "M", "N",
      "O", "P", "Q", "R", "S", "T", "U", "V", "W", "X", "Y", "Z", "[", "\\", "]", "^",
      "_", "`", "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n",
      "o", "p", "q", "r", "s", "t", "u", "v", "w", "x", "y", "z", "{", "|", "}", "~",
    }

    -- The string library is closed, but strings can be compared. That is enough to read a text
    -- one character at a time, up to the first that is not in the alphabet.
    local function contains(text, part)
      local read = ""
      while #read < #text and #read < 1000 do
        if read .. part <= text and text < read .. part .. "\255" then
          return true
        end
        local index = 1
        for _, step in ipairs({64, 32, 16, 8, 4, 2, 1}) do
          local candidate = alphabet[index + step]
          if candidate ~= nil and read .. candidate <= text then
            index = index + step
          end
        end
        read = read .. alphabet[index]
      end
      return false
    end

    local status = obj.status or {}
    local message = status.message or ""
    if type(message) == "table" then
      message = table.concat(message, "; ")
    end
    if status.state == "error" then
      -- The last three are Secrets that an operator misses or rejects before it meets the gate.
      local waits = {"certlatch: ", "is required for unmanaged", "update secret providers", "invalid proxyadmin"}
      for _, wait in ipairs(waits) do
        if contains(message, wait) then
          return {status = "Progressing", message = message}
        end
      end
      return {status = "Degraded", message = message}
    end
    if status.state == nil or (status.observedGeneration or obj.metadata.generation) ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the operator to read this generation"}
    end
    local settled = {ready = "Healthy", paused = "Suspended"}
    return {status = settled[status.state] or "Progressing", message = "The database is " .. status.state}

  resource.customizations.health.pxc.percona.com_PerconaXtraDBCluster: *percona

  # Argo CD's own check breaks on a Cluster that has no status yet, which fails the sync, and it
  # calls a held one Suspended.
  resource.customizations.health.postgresql.cnpg.io_Cluster: |
    if (obj.metadata.annotations or {})["cnpg.io/reconciliationLoop"] == "disabled" then
      return {status = "Suspended", message = "Reconciliation is disabled"}
    end
    local status = obj.status or {}
    if status.phase == nil then
      return {status = "Progressing", message = "Waiting for the operator to read the Cluster"}
    end
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local hibernation = conditions["cnpg.io/hibernation"]
    if hibernation ~= nil and hibernation.status == "True" then
      return {status = "Suspended", message = "The Cluster is hibernating"}
    end
    if hibernation ~= nil then
      return {status = "Progressing", message = hibernation.message or ""}
    end
    if (conditions.Ready or {}).status == "True" then
      return {status = "Healthy", message = status.phase}
    end
    local faults = {
      ["Cluster is unrecoverable and needs manual intervention"] = "Degraded",
      ["Cluster has incomplete or invalid image catalog"] = "Degraded",
      ["Invalid cluster definition"] = "Degraded",
    }
    local reason = status.phaseReason and ": " .. status.phaseReason or ""
    return {status = faults[status.phase] or "Progressing", message = status.phase .. reason}

  # Argo CD's own checks call a held MariaDB or RabbitmqCluster Degraded. Until one of these has pods,
  # an error is often the gate's refusal, or a Secret that has yet to arrive.
  resource.customizations.health.k8s.mariadb.com_MariaDB: |
    local status = obj.status or {}
    if (obj.spec or {}).suspend then
      return {status = "Suspended", message = "The operator is suspended"}
    end
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Ready" then
        local health = "Progressing"
        if condition.status == "True" then
          health = "Healthy"
        elseif condition.reason == "Failed" and (status.replicas or 0) > 0 then
          health = "Degraded"
        end
        return {status = health, message = condition.message or ""}
      end
    end
    return {status = "Progressing", message = "Waiting for the operator"}

  resource.customizations.health.rabbitmq.com_RabbitmqCluster: |
    local status = obj.status or {}
    local conditions = {AllReplicasReady = {status = "Unknown"}, ReconcileSuccess = {}}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local pods, pass = conditions.AllReplicasReady, conditions.ReconcileSuccess
    if pass.status == "False" then
      local waits = pass.reason == "TLSError" or (pass.reason == "Error" and pods.status == "Unknown")
      return {status = waits and "Progressing" or "Degraded", message = pass.message or ""}
    end
    if pods.reason == "ScaledToZero" then
      return {status = "Suspended", message = "The cluster is scaled to zero"}
    end
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the operator to apply this generation"}
    end
    if pods.status ~= "True" then
      return {status = "Progressing", message = pods.message or "Waiting for the pods"}
    end
    return {status = "Healthy", message = "All nodes are ready"}

  # Without this check the waves of root.yaml would not wait for certlatch to be installed.
  resource.customizations.health.argoproj.io_Application: |
    local status = obj.status or {}
    local health, sync = status.health or {}, status.sync or {}
    -- An Application that has applied nothing yet can report Healthy.
    if health.status == nil or (health.status == "Healthy" and sync.status ~= "Synced") then
      return {status = "Progressing", message = "Waiting for the Application to sync"}
    end
    return {status = health.status, message = health.message or ""}

  # Argo CD has no checks for the next three kinds, so without these a later wave would not wait for the database.
  resource.customizations.health.scylla.scylladb.com_ScyllaCluster: |
    local alphabet = {
      "\n", " ", "!", '"', "#", "$", "%", "&", "'", "(", ")", "*", "+", ",", "-", ".",
      "/", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", ":", ";", "<", "=", ">",
      "?", "@", "A", "B", "C", "D", "E", "F", "G", "H", "I", "J", "K", "L", "M", "N",
      "O", "P", "Q", "R", "S", "T", "U", "V", "W", "X", "Y", "Z", "[", "\\", "]", "^",
      "_", "`", "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n",
      "o", "p", "q", "r", "s", "t", "u", "v", "w", "x", "y", "z", "{", "|", "}", "~",
    }

    -- Scripts share no code, so this repeats the search of the Percona check.
    local function contains(text, part)
      local read = ""
      while #read < #text and #read < 1000 do
        if read .. part <= text and text < read .. part .. "\255" then
          return true
        end
        local index = 1
        for _, step in ipairs({64, 32, 16, 8, 4, 2, 1}) do
          local candidate = alphabet[index + step]
          if candidate ~= nil and read .. candidate <= text then
            index = index + step
          end
        end
        read = read .. alphabet[index]
      end
      return false
    end

    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the operator to read this generation"}
    end
    local holds = {}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.status == "True" then
        holds[condition.type] = condition.message or ""
      end
    end
    -- The operator reports the gate's refusal as Degraded, though it is only a wait.
    if holds.Degraded then
      return {status = contains(holds.Degraded, "certlatch: ") and "Progressing" or "Degraded", message = holds.Degraded}
    end
    if holds.Progressing or not holds.Available then
      return {status = "Progressing", message = holds.Progressing or "Waiting for members to become available"}
    end
    return {status = "Healthy", message = "All members are available"}

  resource.customizations.health.cassandra.datastax.com_CassandraDatacenter: |
    local status = obj.status or {}
    local holds = {}
    for _, condition in ipairs(status.conditions or {}) do
      -- The operator does not record a generation that it rejects, so this comes first.
      if condition.type == "Valid" and condition.status == "False" then
        return {status = "Degraded", message = condition.message or ""}
      end
      holds[condition.type] = condition.status == "True"
    end
    if holds.Stopped and (obj.spec or {}).stopped then
      return {status = "Suspended", message = "The datacenter is stopped"}
    end
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the operator to apply this generation"}
    end
    if holds.Ready and status.cassandraOperatorProgress == "Ready" then
      return {status = "Healthy", message = "The datacenter is ready"}
    end
    return {status = "Progressing", message = "Waiting for the datacenter to become ready"}

  resource.customizations.health.k8ssandra.io_K8ssandraCluster: |
    local alphabet = {
      "\n", " ", "!", '"', "#", "$", "%", "&", "'", "(", ")", "*", "+", ",", "-", ".",
      "/", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", ":", ";", "<", "=", ">",
      "?", "@", "A", "B", "C", "D", "E", "F", "G", "H", "I", "J", "K", "L", "M", "N",
      "O", "P", "Q", "R", "S", "T", "U", "V", "W", "X", "Y", "Z", "[", "\\", "]", "^",
      "_", "`", "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n",
      "o", "p", "q", "r", "s", "t", "u", "v", "w", "x", "y", "z", "{", "|", "}", "~",
    }

    -- Scripts share no code, so this repeats the search of the Percona check.
    local function contains(text, part)
      local read = ""
      while #read < #text and #read < 1000 do
        if read .. part <= text and text < read .. part .. "\255" then
          return true
        end
        local index = 1
        for _, step in ipairs({64, 32, 16, 8, 4, 2, 1}) do
          local candidate = alphabet[index + step]
          if candidate ~= nil and read .. candidate <= text then
            index = index + step
          end
        end
        read = read .. alphabet[index]
      end
      return false
    end

    local function holds(status, kind)
      for _, condition in ipairs(status.conditions or {}) do
        if condition.type == kind then
          return condition.status == "True"
        end
      end
      return false
    end

    local status = obj.status or {}
    local initialized = holds(status, "CassandraInitialized")
    -- Before the first start an error is often a Secret that has yet to arrive. After it, the gate
    -- can still hold a new datacenter.
    if status.error ~= nil and status.error ~= "" and status.error ~= "None" then
      local failed = initialized and not contains(status.error, "certlatch: ")
      return {status = failed and "Degraded" or "Progressing", message = status.error}
    end
    if not initialized then
      return {status = "Progressing", message = "Waiting for the datacenters to start"}
    end
    if (status.observedGeneration or obj.metadata.generation) ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the operator to apply this generation"}
    end
    local waiting, running = {}, 0
    for name, datacenter in pairs(status.datacenters or {}) do
      local cassandra = datacenter.cassandra or {}
      if not holds(cassandra, "Stopped") then
        running = running + 1
        if not holds(cassandra, "Ready") or cassandra.cassandraOperatorProgress ~= "Ready" then
          table.insert(waiting, name)
        end
      end
    end
    if #waiting > 0 then
      table.sort(waiting)
      return {status = "Progressing", message = "Waiting for " .. table.concat(waiting, ", ")}
    end
    if running == 0 then
      return {status = "Suspended", message = "No datacenter is running"}
    end
    return {status = "Healthy", message = "All running datacenters are ready"}

  # Argo CD's own check calls a held database Degraded. The status does not tell the gate's refusal
  # from any other failure, and the operator tries each again at its resync.
  resource.customizations.health.acid.zalan.do_postgresql: |
    local state = (obj.status or {}).PostgresClusterStatus
    if state == nil or state == "" then
      return {status = "Progressing", message = "Waiting for the operator to read the database"}
    end
    if state == "CreateFailed" or state == "UpdateFailed" or state == "SyncFailed" then
      return {status = "Progressing", message = state .. ": held or failing; see certlatch status and the events"}
    end
    local settled = {Running = "Healthy", Invalid = "Degraded"}
    return {status = settled[state] or "Progressing", message = "The database is " .. state}

  # Argo CD has no check for this kind, and the kind has no condition for being ready.
  resource.customizations.health.postgres-operator.crunchydata.com_PostgresCluster: |
    local spec, status = obj.spec or {}, obj.status or {}
    if spec.paused then
      return {status = "Suspended", message = "Reconciliation is paused"}
    end
    for _, condition in ipairs(status.conditions or {}) do
      -- The operator pauses by itself if the backups leave the spec without its annotation.
      if condition.type == "Progressing" and condition.status == "False" and condition.observedGeneration == obj.metadata.generation then
        return {status = "Degraded", message = condition.message or ""}
      end
    end
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the operator to read this generation"}
    end
    if spec.shutdown then
      return {status = "Suspended", message = "The database is shut down"}
    end
    if (status.patroni or {}).systemIdentifier == nil then
      return {status = "Progressing", message = "Waiting for the first instance to start"}
    end
    local wanted, ready, updated = 0, 0, 0
    for _, set in ipairs(spec.instances or {}) do
      wanted = wanted + (set.replicas or 1)
    end
    for _, set in ipairs(status.instances or {}) do
      ready, updated = ready + (set.readyReplicas or 0), updated + (set.updatedReplicas or 0)
    end
    if ready < wanted or updated < wanted then
      return {status = "Progressing", message = "Of " .. wanted .. " instances, " .. ready .. " are ready and " .. updated .. " up to date"}
    end
    return {status = "Healthy", message = "All instances are ready"}
