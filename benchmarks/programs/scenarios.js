// scenarios.py for CDK Terrain's own runtime, with no Python bridge.
const path = require("path");
const tf = require("cdktn");
const { Construct } = require("constructs");

function clusters(app, stacks, pools) {
  const bindings = (name) => require(path.join(process.env.NODE_PATH, "@cdktn/provider-google/lib", name));
  const { GoogleProvider } = bindings("provider");
  const { ContainerCluster } = bindings("container-cluster");
  const { ContainerNodePool } = bindings("container-node-pool");
  for (let number = 0; number < stacks; number++) {
    const stack = new tf.TerraformStack(app, `region-${number}`);
    new GoogleProvider(stack, "google", { project: "acme" });
    const main = new ContainerCluster(stack, "main", { name: `main-${number}`, initialNodeCount: 1 });
    for (let index = 0; index < pools; index++) {
      new ContainerNodePool(new Construct(stack, `tenant-${index}`), "nodes", {
        cluster: main.name,
        namePrefix: `t${index}-`,
        nodeLocations: ["europe-west4-a", "europe-west4-b"],
        autoscaling: { totalMinNodeCount: 0, totalMaxNodeCount: 3 + (index % 40) },
        nodeConfig: {
          machineType: ["e2-medium", "n2d-highmem-4", "c3-standard-8"][index % 3],
          serviceAccount: `nodes-${index}@${main.project}.iam.gserviceaccount.com`,
          tags: [`tenant-${index}`, "gke"],
          resourceLabels: { "cost-center": `cc${index % 17}`, cluster: main.name },
          kubeletConfig: { cpuManagerPolicy: "static", podPidsLimit: 4096 },
          gcfsConfig: { enabled: index % 2 === 0 },
        },
        timeouts: { update: "90m" },
      });
    }
  }
}

const scenarios = {
  wide: (app, size) => clusters(app, 1, size),
  stacks: (app, size) => clusters(app, size, 5),
  deep(app, size) {
    const stack = new tf.TerraformStack(app, "main");
    for (let tower = 0; tower < size; tower++) {
      let scope = new Construct(stack, `tower${tower}`);
      for (let level = 0; level < 100; level++) {
        scope = new Construct(scope, `level${level}`);
        new tf.TerraformLocal(scope, "name", `${tower}/${level}`);
      }
    }
  },
  calls(app, size) {
    const stack = new tf.TerraformStack(app, "main");
    const cidr = new tf.TerraformVariable(stack, "cidr", { type: "string" }).stringValue;
    for (let index = 0; index < size / 5; index++) {
      const subnet = tf.Fn.cidrsubnet(cidr, 12, index);
      const label = tf.Fn.lower(tf.Fn.format("%s-%s", [`net${index}`, tf.Fn.replace(subnet, "/", "-")]));
      new tf.TerraformLocal(stack, `net${index}`, { host: tf.Fn.cidrhost(subnet, 1), label });
    }
  },
  cross(app, size) {
    const producer = new tf.TerraformStack(app, "producer");
    const consumer = new tf.TerraformStack(app, "consumer");
    for (let index = 0; index < size; index++) {
      new tf.TerraformLocal(consumer, `copy${index}`, new tf.DataResource(producer, `source${index}`).id);
    }
  },
  assets(app, size) {
    const stack = new tf.TerraformStack(app, "main");
    const site = path.resolve(`site${size}`);
    new tf.TerraformAsset(stack, "site", { path: site });
    new tf.TerraformAsset(stack, "bundle", { path: site, type: tf.AssetType.ARCHIVE });
  },
  unit_tests(app, size) {
    for (let turn = 0; turn < size; turn++) {
      const scratch = tf.Testing.app();
      clusters(scratch, 1, 5);
      const text = tf.Testing.synth(scratch.node.children[0]);
      if (!tf.Testing.toHaveResourceWithProperties(text, "google_container_node_pool", { name_prefix: "t3-" })) {
        throw new Error("no match");
      }
    }
  },
};

const app = new tf.App();
scenarios[process.argv[2]](app, Number(process.argv[3]));
app.synth();
