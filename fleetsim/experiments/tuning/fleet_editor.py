"""Writes new profile values into a fleet's TOML text, and preserves its comments and order."""

from typing import Any

from fleetsim.config.catalog import normalize_top_level
from fleetsim.config.definitions import Definition, Profile
from fleetsim.config.document import format_toml, parse_toml
from fleetsim.config.expression import canonicalize_expression
from fleetsim.config.fleet import Fleet
from fleetsim.config.loader import FleetDocument
from fleetsim.config.toml_editor import TomlEditor
from fleetsim.names import deduplicate_names, normalize_keys, normalize_name

_SETTING_KEYS = [key for key in Profile.model_fields if key not in (*Definition.model_fields, "weights")]


def apply_profile_changes(document: FleetDocument, original: Fleet, tuned: Fleet) -> FleetDocument:
    """Return the `document` of `original`, edited to describe `tuned`. A weight of 0 is removed.

    The two fleets may differ only in their profiles.
    """
    editor = TomlEditor(document.toml_text or format_toml(document.content))
    local_profiles = normalize_top_level(document.content).get("profiles", {})
    changed_names = [name for name, profile in tuned.profiles.items() if profile != original.profiles[name]]
    # A catalog's profile gets a new name, so that "@name" still means the catalog's.
    catalog_names = [name for name in changed_names if name not in local_profiles]
    unique_names = deduplicate_names((f"{name[:150]}_tuned" for name in catalog_names), local_profiles)
    new_names = dict(zip(catalog_names, unique_names, strict=True))
    for name, profile in tuned.profiles.items():
        base_name = normalize_name(str(normalize_keys(local_profiles.get(name, {})).get("base", "")))
        may_inherit_changes = bool(changed_names) and base_name in map(normalize_name, local_profiles)
        if name in changed_names or may_inherit_changes:
            _write_profile(editor, new_names.get(name, name), original.profiles[name], profile)
    squadron_profiles = {
        index: new_names.get(squadron.profile, squadron.profile)
        for index, squadron in enumerate(tuned.squadrons)
        if squadron.profile in new_names or document.profile
    }
    _assign_profiles(editor, squadron_profiles)
    text = str(editor)
    return document._replace(content=parse_toml(text), toml_text=text, profile=None)


def _write_profile(editor: TomlEditor, name: str, original: Profile, tuned: Profile) -> None:
    """Write `tuned` in full, with no `base`, so that a removed weight needs no 0 to cancel an inherited one."""
    table_path = ("profiles", name)
    editor.flatten_inline_tables(table_path)
    existing_keys = {normalize_name(str(keys[0])) for keys in editor.get_values(table_path)}
    for key in _SETTING_KEYS:
        value = getattr(tuned, key)
        if value is not None and (key in existing_keys or value != Profile.model_fields[key].default):
            editor.set_value((*table_path, key), value)
    _write_weights(editor, name, original, tuned)
    if not editor.get_values((*table_path, "weights")):  # write one key, so that the profile is still defined
        editor.set_value((*table_path, "retarget_ticks"), tuned.retarget_ticks)
    editor.comment_out((*table_path, "base"), "spelled out here")


def _write_weights(editor: TomlEditor, name: str, original: Profile, tuned: Profile) -> None:
    table_path = ("profiles", name, "weights")
    # In TOML, `enemy.hull` without quotes is two keys.
    keys_by_term = {
        canonicalize_expression(".".join(str(key).strip() for key in keys)): keys
        for keys in editor.get_values(table_path)
    }
    key_paths = {
        term: (*table_path, *keys_by_term.get(canonicalize_expression(term), [term])) for term in tuned.weights
    }
    for term, weight in tuned.weights.items():
        if weight:
            editor.set_value(key_paths[term], weight)
    for term, weight in tuned.weights.items():
        if not weight and original.weights.get(term):
            editor.comment_out(key_paths[term], "made no difference")


def _assign_profiles(editor: TomlEditor, profiles_by_squadron: dict[int, str]) -> None:
    def edit_inline_list(squadrons: list[dict[str, Any]]) -> None:
        for index, profile_name in profiles_by_squadron.items():
            profile_key = next((key for key in squadrons[index] if normalize_name(key) == "profile"), "profile")
            squadrons[index][profile_key] = profile_name

    is_inline_list = () in editor.get_values(("squadrons",))
    if is_inline_list:
        editor.edit_list(("squadrons",), edit_inline_list)
        return
    for index, profile_name in profiles_by_squadron.items():
        editor.set_value(("squadrons", index, "profile"), profile_name)
