//! The `provider` blocks: which one a resource goes through, and the workspace and cloud that they tell.

use super::config::Config;
use super::instance::Provider;
use super::modules::Evaluator;
use super::scope::Scope;
use super::syntax::Block;
use crate::sku::Cloud;
use crate::source::Spanned;

const DEFAULT: &str = "databricks";

impl Evaluator<'_> {
    /// The address of the workspace, if the root module's providers agree on one.
    pub fn host(&mut self) -> Option<Spanned<String>> {
        let attributes = self.instances[0].config.providers.iter().filter_map(|block| block.attributes.get("host"));
        let vals: Vec<_> = attributes.map(|host| self.attribute(host, &Scope::new(0, &host.key))).collect();
        let hosts = vals.iter().filter_map(|val| Some(Spanned::new(&*val.text().ok()?, &val.span)));
        let mut hosts = hosts.filter(|host: &Spanned<String>| !host.contains("accounts."));
        hosts.next().filter(|first| hosts.all(|other| other == *first))
    }

    /// The cloud of the workspace. The Databricks providers say it best, then a workspace that is created here, and then
    /// the only cloud whose provider the modules use.
    pub fn cloud(&mut self) -> Option<Cloud> {
        let mut of_providers = Vec::new();
        for block in &self.instances[0].config.providers {
            let host = block.attributes.get("host").map(|host| self.attribute(host, &Scope::new(0, &host.key)));
            of_providers.extend(host.and_then(|host| Cloud::of_host(&host.as_pattern())));
        }
        let configs: Vec<&Config> = self.instances.iter().map(|instance| instance.config).collect();
        let of_workspaces = configs.iter().filter(|config| config.has_azure_workspace).map(|_| Cloud::Azure).collect();
        let of_others = configs.iter().flat_map(|config| config.clouds.iter().copied()).collect();
        let evidence = [of_providers, of_workspaces, of_others].into_iter().find(|clouds| !clouds.is_empty())?;
        // An alias such as `azure_spoke` shows that the root module has workspaces on several clouds.
        let aliases = configs.iter().flat_map(|config| &config.providers).filter_map(|block| block.word("alias"));
        let of_aliases = aliases.flat_map(|alias| Cloud::ALL.into_iter().filter(|cloud| alias.contains(cloud.id())));
        evidence.iter().copied().chain(of_aliases).all(|cloud| cloud == evidence[0]).then(|| evidence[0])
    }

    /// Follows a resource's `provider` up through the module calls to the block that configures it.
    pub fn provider_of(&mut self, resource: &Block, mut instance: usize) -> Provider {
        let written = resource.attributes.get("provider").map(|name| name.expression.written(&name.key.source));
        let mut name = written.unwrap_or(DEFAULT).to_owned();
        loop {
            let module = &self.instances[instance];
            let alias = name.split_once('.').map(|(_, alias)| alias);
            let has_settings = |block: &Block| block.attributes.keys().any(|key| key != "alias");
            let block =
                module.config.providers.iter().find(|block| block.word("alias") == alias && has_settings(block));
            if let (None, Some((call, outer))) = (block, &module.call) {
                let in_caller = call.providers().find(|[inner, _]| *inner == name).map(|[_, outer]| outer.to_owned());
                name = in_caller.unwrap_or(name);
                instance = outer.instance;
                continue;
            }
            let name = format!("{}{name}", module.prefix);
            let host = block.and_then(|block| block.attributes.get("host"));
            let host = host.map(|host| self.attribute(host, &Scope::new(instance, &host.key)).as_pattern());
            let is_for_workspace = host.is_some_and(|host| {
                host.contains("workspace_url") || Cloud::of_host(&host).is_some() && !host.contains("accounts")
            });
            return Provider { name, is_for_workspace };
        }
    }
}
