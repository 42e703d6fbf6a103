blueprint:
  name: facelearn, notify with the face
  description: Tells a phone who is at a camera, with their face.
  domain: automation
  input:
    face_event:
      name: The camera's Face
      selector:
        entity:
          filter: { domain: event, integration: mqtt }
    face_image:
      name: The camera's Last face
      description: Only for a facelearn so old that its cameras have no Picture entities.
      default: ""
      selector:
        entity:
          filter: { domain: image, integration: mqtt }
    notify_action:
      name: The phone's action
      description: Such as notify.mobile_app_pixel.
      selector:
        text:
    kinds:
      name: Tell of
      default: [recognized, unknown]
      selector:
        select:
          multiple: true
          options:
            - { label: People who are enrolled, value: recognized }
            - { label: People who get no name, value: unknown }

mode: queued
# After an outage, a minute's events come at once.
max: 100
variables:
  kinds: !input kinds
  face_image: !input face_image
triggers:
  - trigger: state
    entity_id: !input face_event
    not_from: unavailable
conditions:
  # A camera that is deleted fires the trigger with no state, and one that is renamed with the same event.
  - >-
    {{ trigger.to_state != None and trigger.from_state != None and trigger.to_state.state != 'unavailable'
       and (trigger.to_state.state != trigger.from_state.state
            or trigger.to_state.attributes.get('event_id') != trigger.from_state.attributes.get('event_id'))
       and trigger.to_state.attributes.get('event_type') in kinds }}
actions:
  - variables:
      visit: "{{ dict(trigger.to_state.attributes) | to_json | from_json }}"
  - variables:
      # The camera's Picture that shows this visit. The Last face may be somebody else's when the phone fetches it.
      picture: >-
        {% if 'picture' in visit %}
        {{ device_entities(device_id(trigger.entity_id)) | select('match', 'image[.]')
           | select('is_state_attr', 'recognition_id', visit.id) | first | default('') }}
        {% else %}{{ face_image }}{% endif %}
      text: >-
        {% if visit.person %}{{ visit.person.name }}{{ ' (unverified)' if visit.get('verified') is false else '' }}
        {%- elif visit.candidates %}Perhaps {{ visit.candidates | map(attribute='name') | join(' or ') }}
        {%- elif visit.reason == 'stranger' %}A stranger
        {%- else %}Somebody{% endif %} is at {{ visit.camera_name }}.
  - action: !input notify_action
    data:
      # Android reads a message as HTML. An iPhone does not, so it would show "&lt;" as it stands.
      message: "{{ text | replace('<', '‹') | replace('>', '›') }}"
      # By the tag, a name that comes later replaces the notice of a stranger. Priority and ttl wake an idle Android.
      data: >-
        {{ dict({'image': '/api/image_proxy/' ~ picture} if picture else {}, tag=visit.id, priority='high', ttl=0) }}
